package preload

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/symbols"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// A server gives a link to each process that asks, and keeps track of them all.
// Its socket has no file, so nothing is left behind, and a process that has
// changed its root or its user can still reach it. Hence the secret.
type server struct {
	Program
	listener     *net.UnixListener
	name, secret string
	relays       []*relay
	resolver     symbols.Resolver

	// The lock guards the rest, every Process, and the calls of the handlers.
	mu        sync.Mutex
	closed    bool
	numbered  uint32
	links     map[uint32]*link  // that are being read
	byPID     map[int]*link     // the latest of each process
	expected  map[int]string    // programs that were started and have not joined, by process
	obstacles map[string]string // by executable
	notes     []string
	failure   error
}

func listen(program Program) (*server, error) {
	s := &server{
		Program: program, name: "heapsim-" + rand.Text()[:16], secret: rand.Text()[:secretBytes],
		links: map[uint32]*link{}, byPID: map[int]*link{}, expected: map[int]string{}, obstacles: map[string]string{},
	}
	var err error
	if s.listener, err = net.ListenUnix("unixpacket", &net.UnixAddr{Name: "@" + s.name}); err != nil {
		return nil, err
	}
	if err := s.relayOutput(); err != nil {
		s.listener.Close()
		return nil, err
	}
	go func() {
		for {
			if conn, err := s.listener.AcceptUnix(); err == nil {
				go s.greet(conn)
			} else if errors.Is(err, net.ErrClosed) {
				return
			} else {
				time.Sleep(10 * time.Millisecond) // until a descriptor is free
			}
		}
	}()
	return s, nil
}

// greet answers a hello with the descriptors of a new link. A process that
// gets none goes on alone.
func (s *server) greet(conn *net.UnixConn) {
	defer conn.Close()
	var hello [4 + secretBytes]byte
	if n, _ := conn.Read(hello[:]); n < len(hello) || subtle.ConstantTimeCompare(hello[4:], []byte(s.secret)) == 0 {
		return // such as a process that only wonders whether heapsim lives
	}
	var l *link
	if parent := binary.NativeEndian.Uint32(hello[:]); parent != 0 {
		l = s.prepareFork(parent)
	} else {
		l = s.admit(peerOf(conn))
	}
	if l != nil {
		l.send(conn)
	}
}

func peerOf(conn *net.UnixConn) (pid int) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			if peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
				pid = int(peer.Pid)
			}
		})
	}
	return pid
}

// admit starts to follow a program that has just been loaded.
func (s *server) admit(pid int) *link {
	arguments, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	p := &Process{PID: pid, Command: strings.ReplaceAll(strings.TrimRight(string(arguments), "\x00"), "\x00", " ")}
	if rest, isNamed := strings.CutPrefix(p.Command, s.Argv[0]); isNamed && s.Alias != "" {
		p.Command = s.Alias + rest
	}
	p.Executable, _ = os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))

	s.mu.Lock()
	defer s.mu.Unlock()
	if previous := s.byPID[pid]; previous != nil && previous.Replaced {
		s.mu.Unlock()
		<-previous.done
		s.mu.Lock()
		p.Previous = previous.Process
	}
	delete(s.expected, pid)
	if _, known := s.obstacles[p.Executable]; !known && !strings.Contains(p.Executable, "/ld-") { // the loader passes for static
		s.obstacles[p.Executable] = obstacle(p.Executable)
	}
	if cause := s.obstacles[p.Executable]; cause != "" {
		s.note(p.Executable, "was not checked: "+cause)
		s.byPID[pid] = nil
		return nil
	}
	l := s.open(p)
	if l != nil {
		l.begin(s.Start)
	}
	return l
}

// prepareFork makes the link that a process will hand to its child.
func (s *server) prepareFork(number uint32) *link {
	s.mu.Lock()
	defer s.mu.Unlock()
	parent := s.links[number]
	if parent == nil {
		return nil
	}
	parent.pendingChild = s.open(&Process{Parent: parent.Process, Command: parent.Command, Executable: parent.Executable})
	return parent.pendingChild
}

func (s *server) open(p *Process) *link {
	if s.closed {
		return nil
	}
	s.numbered++
	l, err := newLink(s, p, s.numbered)
	switch {
	case err == nil:
	case len(s.byPID) == 0:
		s.failure = cmp.Or(s.failure, err)
	case p.Parent != nil: // the findings so far are worth more than an error
		s.note(p.Command, "was not checked from one of its forks on: "+err.Error())
	default:
		s.note(p.Command, "was not checked: "+err.Error())
	}
	return l
}

func (s *server) note(program, what string) {
	const longest = 60
	if runes := []rune(program); len(runes) > longest {
		program = string(runes[:longest]) + "..."
	}
	if note := words.Printable("`" + program + "` " + what); !slices.Contains(s.notes, note) {
		s.notes = append(s.notes, note)
	}
}

// close lets go of the processes that are left, once they have had a moment to end.
func (s *server) close() (notes []string, failure error) {
	const moment = 300 * time.Millisecond
	for deadline := time.Now().Add(moment); s.busy() && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for len(s.links) > 0 { // one may be in the middle of a fork
		l := s.links[slices.Min(slices.Collect(maps.Keys(s.links)))]
		s.mu.Unlock()
		l.interrupt()
		<-l.done
		s.mu.Lock()
	}
	s.listener.Close()
	for _, r := range s.relays {
		r.finish()
	}
	for _, pid := range slices.Sorted(maps.Keys(s.expected)) {
		path, _ := exec.LookPath(s.expected[pid])
		s.note(s.expected[pid], "was not checked: "+cmp.Or(obstacle(path), "it did not load heapsim's library"))
	}
	return s.notes, s.failure
}

// busy reports whether a process is being followed, or may be about to join.
func (s *server) busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for pid := range s.expected {
		if pid > 0 && unix.Kill(pid, 0) == nil {
			return true
		}
	}
	return len(s.links) > 0
}
