package serve

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/view/browsertest"
)

const childArgument = "run-a-job"

func TestMain(m *testing.M) {
	if len(os.Args) != 2 || os.Args[1] != childArgument {
		browsertest.Main(m)
		return
	}
	if err := RunJob(context.Background(), os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}

func start(t *testing.T, config Config) *Server {
	t.Helper()
	s, _ := startUntil(t.Context(), t, config)
	return s
}

func startUntil(ctx context.Context, t *testing.T, config Config) (s *Server, wait func()) {
	t.Helper()
	config.Child = func(ctx context.Context) *exec.Cmd { return exec.CommandContext(ctx, os.Args[0], childArgument) }
	s, err := Listen(config)
	require.NoError(t, err)
	var serving sync.WaitGroup
	serving.Go(func() { assert.NoError(t, s.Serve(ctx)) })
	t.Cleanup(serving.Wait)
	return s, serving.Wait
}

func posting(source string) string {
	body, _ := json.Marshal(map[string]string{"source": source})
	return string(body)
}

// ask sends a request to the server, with headers given as names and values.
func ask(ctx context.Context, s *Server, method, path, body string, headers ...string) (status int, answer string) {
	request, _ := http.NewRequestWithContext(ctx, method, s.URL()+path, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func TestRequests(t *testing.T) {
	s := start(t, Config{Limits: script.Limits{Steps: 100_000}, MaxCalls: 50})
	require.True(t, strings.HasPrefix(s.listener.Addr().String(), "127.0.0.1:"))
	fine := posting("malloc(1)")
	for name, test := range map[string]struct {
		method, path, body string
		headers            []string
		status             int
		answer             string
	}{
		"the page":          {"GET", "", "", nil, 200, "connect-src 'self'"},
		"as localhost":      {"POST", "run", fine, []string{"Host", s.hosts[1], "Origin", "http://" + s.hosts[1]}, 200, `"last":1`},
		"another host":      {"GET", "", "", []string{"Host", "other.invalid"}, 403, "only its own page"},
		"another origin":    {"POST", "run", fine, []string{"Origin", "http://other.invalid"}, 403, "only its own page"},
		"a file's origin":   {"POST", "run", fine, []string{"Origin", "null"}, 403, "only its own page"},
		"a form":            {"POST", "run", fine, []string{"Content-Type", "text/plain"}, 415, "application/json"},
		"a file":            {"GET", "serve.go", "", nil, 404, "not found"},
		"load":              {"POST", "run", posting(`load("serve.go", "x")`), nil, 200, `"fault":{"line":1`},
		"too large":         {"POST", "run", posting(strings.Repeat("#", largestRequest)), nil, 413, "larger than 1.0 MiB"},
		"no JSON":           {"POST", "run", "malloc(1)", nil, 400, "not a script"},
		"a wrong setting":   {"POST", "run", `{"choices": [{"name": "bits", "value": "7"}]}`, nil, 422, "bits must be 32 or 64"},
		"too many steps":    {"POST", "run", posting("while True: pass"), nil, 200, "this loop seems endless"},
		"limits of its own": {"POST", "run", `{"source": "while True: pass", "limits": {"steps": 1000000}}`, nil, 200, "100,000 steps"},
		"too many calls":    {"POST", "run", posting("while True: malloc(1)"), nil, 200, "more than 50 calls"},
	} {
		t.Run(name, func(t *testing.T) {
			status, answer := ask(t.Context(), s, test.method, test.path, test.body, test.headers...)
			assert.Equal(t, test.status, status)
			assert.Contains(t, answer, test.answer)
		})
	}
}

// The browser keeps scripts by address, so a server that starts again must not get just any port.
func TestThePortIsTheUsualOneOrSoonAfter(t *testing.T) {
	var ports [2]int
	for i := range ports {
		ports[i] = start(t, Config{}).listener.Addr().(*net.TCPAddr).Port
		assert.GreaterOrEqual(t, ports[i], UsualPort)
		assert.LessOrEqual(t, ports[i], UsualPort+portsTried)
	}
	assert.NotEqual(t, ports[0], ports[1])
}

func TestChildrenAreCappedAndEndWithTheirRequests(t *testing.T) {
	s := start(t, Config{Limits: script.Limits{Steps: 1 << 60, Time: time.Hour}})
	ctx, leave := context.WithCancel(t.Context())
	var asking sync.WaitGroup
	for range cap(s.running) {
		asking.Go(func() { ask(ctx, s, "POST", "run", posting("while True: pass")) })
	}
	require.Eventually(t, func() bool { return len(s.running) == cap(s.running) }, 3*time.Minute, time.Millisecond)

	brief, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	status, _ := ask(brief, s, "POST", "run", posting("malloc(1)"))
	assert.Zero(t, status, "one more must wait its turn")

	leave()
	asking.Wait()
	status, _ = ask(t.Context(), s, "POST", "run", posting("malloc(1)"))
	assert.Equal(t, http.StatusOK, status)
}
