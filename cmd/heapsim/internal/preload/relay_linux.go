package preload

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// A relay copies the program's output from a pipe to a writer that is no file.
// Unlike that of os/exec, it can be brought up to date between two calls.
type relay struct {
	to       io.Writer
	from, in *os.File
	raw      syscall.RawConn
	ended    bool
	buffer   [64 << 10]byte
}

// relayOutput puts a pipe in the place of each such writer.
func (s *server) relayOutput() error {
	same := s.Stderr == s.Stdout
	for _, w := range []*io.Writer{&s.Stdout, &s.Stderr} {
		if _, isFile := (*w).(*os.File); isFile || *w == nil {
			continue
		}
		r := &relay{to: *w}
		var err error
		if r.from, r.in, err = os.Pipe(); err != nil {
			return err
		}
		r.raw, _ = r.from.SyscallConn() // which fails only for a nil file
		s.relays, *w = append(s.relays, r), r.in
		go func() {
			for more := true; more; {
				err := r.raw.Read(func(fd uintptr) bool {
					if !s.mu.TryLock() { // finish may hold it, and wait for this to return
						return true
					}
					defer s.mu.Unlock()
					return r.copy(fd) || r.ended
				})
				s.mu.Lock()
				more = err == nil && !r.ended
				s.mu.Unlock()
			}
		}()
		if same {
			s.Stderr = s.Stdout
			break
		}
	}
	return nil
}

// copy passes on what the pipe holds, and reports whether there was anything.
func (r *relay) copy(fd uintptr) bool {
	if r.ended {
		return false
	}
	n, err := unix.Read(int(fd), r.buffer[:])
	if n > 0 {
		_, _ = r.to.Write(r.buffer[:n]) // the writer's owner knows of its failures
	}
	r.ended = n == 0
	return n > 0 || errors.Is(err, unix.EINTR)
}

// drain passes on what has been written so far. The caller holds the server's lock.
func (r *relay) drain() {
	const largestPipe = 1 << 20
	_ = r.raw.Control(func(fd uintptr) {
		for range largestPipe/len(r.buffer) + 1 {
			if !r.copy(fd) {
				return
			}
		}
	})
}

// finish ends the relay. A child that lives on must not die of writing to a
// closed pipe, so that is left with another reader.
func (r *relay) finish() {
	r.in.Close()
	if r.drain(); !r.ended {
		sink := exec.Command("cat")
		if sink.Stdin = r.from; sink.Start() == nil {
			go sink.Wait() //nolint:errcheck // it only reaps
		}
	}
	r.ended = true
	r.from.Close()
}
