package preload

import (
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
	buffer   [1 << 20]byte // as large as a pipe can be
}

// relayOutput puts a pipe in the place of each such writer.
func (s *server) relayOutput() (err error) {
	same := s.Stderr == s.Stdout
	for _, w := range []*io.Writer{&s.Stdout, &s.Stderr} {
		if _, isFile := (*w).(*os.File); isFile || *w == nil {
			continue
		}
		r := &relay{to: *w}
		if r.from, r.in, err = os.Pipe(); err != nil {
			return err
		}
		r.raw, _ = r.from.SyscallConn() // which fails only for a nil file
		s.relays, *w = append(s.relays, r), r.in
		go func() {
			for r.raw.Read(isReadable) == nil { // which waits for that, or until the pipe is closed
				s.mu.Lock()
				r.drain()
				s.mu.Unlock()
			}
		}()
		if same {
			s.Stderr = s.Stdout
		}
	}
	return nil
}

func isReadable(fd uintptr) bool {
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
	return ready != 0
}

// drain passes on what has been written so far, and reports whether there was
// nothing and no writer is left. The caller holds the server's lock.
func (r *relay) drain() (ended bool) {
	_ = r.raw.Control(func(fd uintptr) {
		n, _ := unix.Read(int(fd), r.buffer[:])
		if ended = n == 0; n > 0 {
			_, _ = r.to.Write(r.buffer[:n]) // the writer's owner knows of its failures
		}
	})
	return ended
}

// finish ends the relay. A child that lives on must not die of writing to a
// closed pipe, so that is left with another reader.
func (r *relay) finish() {
	r.in.Close()
	r.drain()
	if ended := r.drain(); !ended {
		sink := exec.Command("cat")
		if sink.Stdin = r.from; sink.Start() == nil {
			go sink.Wait() //nolint:errcheck // it only reaps
		}
	}
	r.from.Close()
}
