package cli

import (
	"sync"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/spool"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

// rereadable is a trace that can be read once for each of its processes, even
// if it comes down a pipe. Close it when done.
type rereadable struct {
	*files.Input
	reopen func() (*files.Input, error) // nil for a stream
	read   bool

	mu      sync.Mutex // the parser reads ahead, on another goroutine
	keeping bool
	kept    spool.Spool
}

func (a *app) openTrace(name string) (*rereadable, error) {
	input, err := files.Open(name, a.stdin)
	if err != nil {
		return nil, err
	}
	r := &rereadable{Input: input}
	if name != "-" && input.Size >= 0 {
		r.reopen = func() (*files.Input, error) { return files.Open(name, nil) }
	}
	r.keeping = r.reopen == nil
	return r, nil
}

// reader starts at the first line. Any earlier reader must have reached the last.
func (r *rereadable) reader(options traceFlags) (*trace.Reader, error) {
	switch {
	case !r.read:
		r.read = true
		reader, err := options.newReader(r.Input, r)
		if err != nil || options.PID != 0 || reader.Format() == trace.Course || reader.Format() == trace.Mtrace {
			r.stopKeeping() // there is no second process to read it for
		}
		return reader, err
	case r.reopen == nil:
		return options.newReader(r.Input, r.kept.Reader())
	}
	input, err := r.reopen()
	if err != nil {
		return nil, err
	}
	r.Input.Close()
	r.Input = input
	return options.newReader(input, input)
}

func (r *rereadable) Read(p []byte) (int, error) {
	n, err := r.Input.Read(p)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.keeping {
		if _, err := r.kept.Write(p[:n]); err != nil {
			return n, err
		}
	}
	return n, err
}

func (r *rereadable) stopKeeping() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.keeping = false
	r.kept.Close()
}

func (r *rereadable) Close() error {
	r.stopKeeping()
	return r.Input.Close()
}
