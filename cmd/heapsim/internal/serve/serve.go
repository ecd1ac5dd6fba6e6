// Package serve is the viewer's page with an editor, served to the user's own
// browser.
//
// It runs whatever script is posted to it, so it is careful about who posts.
// It listens on loopback. It refuses a request under any other host name, which
// is how another site would come through DNS rebinding, and one from any other
// origin. Each script runs in a child process (job.go), and no script can name
// a file.
package serve

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/playground"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
)

// largestRequest bounds a posted script. It is more than an editor is good for.
const largestRequest = 1 << 20

// UsualPort is the first port tried when none is chosen. A browser keeps
// scripts by address, so a server that starts again must have the same one.
const UsualPort = 8437

// portsTried allows for other servers, such as those of other users.
const portsTried = 100

// Config is what to serve.
type Config struct {
	Port     int // 0 for the first that is free, from [UsualPort] up
	Page     playground.Page
	Limits   script.Limits
	MaxCalls int
	// Child returns a command, not yet started, that calls [RunJob] and that is
	// killed when ctx ends.
	Child func(ctx context.Context) *exec.Cmd
}

// Server is listening from the moment that it is made.
type Server struct {
	config   Config
	listener net.Listener
	page     []byte
	hosts    []string      // the names that it answers to
	running  chan struct{} // has an element for each child
}

// Listen returns a server on a port of the loopback interface.
func Listen(config Config) (*Server, error) {
	var page bytes.Buffer
	if err := config.Page.Write(&page); err != nil {
		return nil, err
	}
	listener, err := listen(cmp.Or(config.Port, UsualPort), cmp.Or(config.Port, UsualPort+portsTried))
	if err != nil {
		return nil, fmt.Errorf("%w; --port chooses another port", err)
	}
	s := &Server{config: config, listener: listener, page: page.Bytes(), running: make(chan struct{}, min(4, runtime.NumCPU()))}
	port := listener.Addr().(*net.TCPAddr).Port
	s.hosts = []string{fmt.Sprint("127.0.0.1:", port), fmt.Sprint("localhost:", port)}
	if port == 80 { // which browsers leave out
		s.hosts = append(s.hosts, "127.0.0.1", "localhost")
	}
	return s, nil
}

// listen takes the first port that is free, from first to last.
func listen(first, last int) (listener net.Listener, err error) {
	for port := first; port <= last; port++ {
		if listener, err = net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port))); err == nil {
			break
		}
	}
	return listener, err
}

// URL returns the address to open.
func (s *Server) URL() string { return "http://" + s.hosts[0] + "/" }

// Serve answers requests until ctx ends, and then ends the scripts that are running.
func (s *Server) Serve(ctx context.Context) error {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = w.Write(s.page) // a browser that has gone needs no answer
	})
	routes.HandleFunc("POST /run", s.run)
	server := &http.Server{
		Handler:           s.guard(routes),
		ReadHeaderTimeout: 10 * time.Second,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	err := server.Serve(s.listener)
	if !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	for range cap(s.running) {
		s.running <- struct{}{} // so that no child outlives the server
	}
	return nil
}

// guard lets only this server's own page through.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if origin := r.Header.Get("Origin"); !slices.Contains(s.hosts, r.Host) || origin != "" && origin != "http://"+r.Host {
			http.Error(w, "heapsim serve answers only its own page, at "+s.URL(), http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Security-Policy", "frame-ancestors 'none'") // the page has the rest
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// run answers a posted script with its recording, or else with a line of text.
func (s *Server) run(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Content-Type") != "application/json" { // which no plain form can send
		http.Error(w, "the request must be application/json", http.StatusUnsupportedMediaType)
		return
	}
	j := job{Limits: s.config.Limits, MaxCalls: s.config.MaxCalls}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, largestRequest))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, fmt.Sprintf("the script is larger than %s; use heapsim view for it", humanize.IBytes(largestRequest)), http.StatusRequestEntityTooLarge)
		return
	}
	if err = errors.Join(err, json.Unmarshal(body, &j.Posted)); err != nil {
		http.Error(w, "the request is not a script and its settings: "+err.Error(), http.StatusBadRequest)
		return
	}

	select {
	case s.running <- struct{}{}:
		defer func() { <-s.running }()
	case <-r.Context().Done():
		return
	}
	recording, err := j.runIn(r.Context(), s.config.Child)
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(recording)
}
