package cli

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
)

// progress shows on a terminal how far a long piece of work has come. A short
// one ends before anything is drawn.
type progress struct {
	task    atomic.Pointer[task]
	stopped chan struct{}
	drawing sync.WaitGroup
}

type task struct {
	name  string
	input *files.Input // nil if the work has no known end
}

// startProgress returns a display, which must be stopped before any output.
func (a *app) startProgress(wanted bool) *progress {
	p := &progress{stopped: make(chan struct{})}
	if wanted && style.IsTerminal(a.stderr) {
		p.drawing.Go(func() { p.draw(a) })
	}
	return p
}

// reading starts a task that is done when all of input is read.
func (p *progress) reading(name string, input *files.Input) { p.task.Store(&task{name, input}) }

// doing starts a task of unknown length.
func (p *progress) doing(name string) { p.reading(name, nil) }

func (p *progress) stop() {
	close(p.stopped)
	p.drawing.Wait()
}

func (p *progress) draw(a *app) {
	const patience, interval = 500 * time.Millisecond, 100 * time.Millisecond
	var bar *progressbar.ProgressBar
	var shown *task
	erase := func() {
		if bar != nil {
			_ = bar.Clear()
		}
	}
	defer erase()
	for wait := patience; ; wait = interval {
		select {
		case <-p.stopped:
			return
		case <-time.After(wait):
		}
		current := p.task.Load()
		if current == nil {
			continue
		}
		done, total := int64(0), int64(-1)
		if in := current.input; in != nil && in.Size > 0 {
			done, total = min(in.Consumed(), in.Size-1), in.Size // a full bar could no longer be erased
		}
		if current != shown {
			erase()
			shown, bar = current, progressbar.NewOptions64(total, progressbar.OptionSetWriter(a.stderr), progressbar.OptionSetWidth(30),
				progressbar.OptionSetDescription(current.name), progressbar.OptionSetSpinnerChangeInterval(0),
				progressbar.OptionSetElapsedTime(false), progressbar.OptionSetPredictTime(false))
		}
		_ = bar.Set64(done)
		_ = bar.RenderBlank()
	}
}
