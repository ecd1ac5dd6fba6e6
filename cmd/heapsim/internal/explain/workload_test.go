package explain_test

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/textbook"
	"github.com/heapsim/heapsim/tracker"
)

// workload makes a machine, and calls for it, out of arbitrary bytes.
type workload struct {
	*machine.Machine
	choices  []byte
	pointers [24]tracker.Ptr
	wreck    bool // make mistakes, and write anywhere
}

func randomChoices(seed uint64, count int) []byte {
	random := rand.New(rand.NewPCG(seed, 0))
	choices := make([]byte, count)
	for i := range choices {
		choices[i] = byte(random.Uint32())
	}
	return choices
}

func (w *workload) number(below uint64) uint64 {
	if len(w.choices) == 0 {
		return 0
	}
	choice := w.choices[0]
	w.choices = w.choices[1:]
	return uint64(choice) % below
}

func oneOf[T any](w *workload, options ...T) T { return options[w.number(uint64(len(options)))] }

func newWorkload(t *testing.T, choices []byte, wreck bool) *workload {
	w := &workload{choices: choices, wreck: wreck}
	var s machine.Settings
	s.Heap = heap.Options{
		Version: oneOf(w, heap.V283, heap.V286),
		Bits:    oneOf(w, 32, 64),
		Align:   oneOf(w, 8, 8, 16, 64),
		Footers: oneOf(w, false, false, true),
		Arena:   oneOf[uint64](w, 256<<10, 1<<20, 8<<20),
	}
	if w.number(2) == 0 {
		s.Textbook = textbook.Options{
			List: oneOf(w, textbook.Implicit, textbook.Explicit, textbook.Segregated),
			Fit:  oneOf(w, textbook.FirstFit, textbook.NextFit, textbook.BestFit, textbook.WorstFit),
			Tags: oneOf(w, textbook.Both, textbook.FreeFooter, textbook.HeaderOnly),
			Grow: oneOf[uint64](w, 1, 256, 4096), NoCoalescing: w.number(5) == 0,
		}
		if s.Heap.Align = oneOf(w, 0, 0, s.Heap.Bits/8, 64); s.Textbook.List != textbook.Implicit {
			s.Textbook.Order = oneOf(w, textbook.LIFO, textbook.ByAddress)
		}
	}
	s.Heap.NoMmap, s.Heap.Limit = w.number(5) == 0, oneOf[uint64](w, 0, 0, 0, 40_000)
	s.Raw, s.Guard, s.Quarantine = oneOf(w, false, true), oneOf(w, 8, tracker.NoGuard), oneOf[uint64](w, 0, 0, 2000)
	var err error
	w.Machine, err = machine.New("random.star", s)
	require.NoError(t, err)
	t.Cleanup(func() { _ = w.Close() })
	w.Name = func(p tracker.Ptr) string {
		return []string{"", "p", strings.Repeat("長い名前", 12), "tab\tand\x1b[0m"}[p.Addr()/64%4]
	}
	return w
}

func (w *workload) size() uint64 {
	if w.number(64) == 0 {
		return w.Heap.Layout().MaxWord - w.number(256)
	}
	return w.number(256) * oneOf[uint64](w, 1, 1, 1, 3, 3, 8, 100, 2000)
}

// step makes one call, and reports whether there can be more.
func (w *workload) step() bool {
	slot := &w.pointers[w.number(uint64(len(w.pointers)))]
	call := w.nextCall(*slot)
	if call.Target = oneOf(w, "", "p"); call.Op == machine.Malloc || call.Op == machine.Free {
		call.Family = oneOf(w, 0, 0, 0, 0, tracker.OperatorNew)
	}
	var result machine.Result
	stop := w.Do(&call, &result)
	switch {
	case call.Op == machine.Free && w.wreck && w.number(4) == 0: // keep it, to use again
	case call.Op == machine.Free, call.Op.Allocates() && result.Err == nil:
		*slot = result.Ptr
	}
	return (stop == nil || errors.Is(stop, machine.ErrOnlyDlmalloc)) && len(w.choices) > 0
}

func (w *workload) nextCall(p tracker.Ptr) machine.Call {
	switch kind := w.number(32); {
	case kind == 0:
		return machine.Call{Op: machine.Trim, Size: w.number(2) * w.size()}
	case kind == 1:
		return machine.Call{Op: oneOf(w, machine.Sbrk, machine.UsableSize, machine.Check), Ptr: p, Size: w.size()}
	case kind == 2:
		param := oneOf(w, heap.TrimThreshold, heap.Granularity, heap.MmapThreshold, 7)
		return machine.Call{Op: machine.Mallopt, Param: param, Value: oneOf[int64](w, 100, 4096, 16384, -1)}
	case kind < 6 && w.wreck:
		return w.strayWrite(p)
	case !p.IsNull():
		return machine.Call{Op: oneOf(w, machine.Free, machine.Free, machine.Realloc), Ptr: p, Size: w.size()}
	case kind < 12:
		op := oneOf(w, machine.Calloc, machine.Realloc, machine.Memalign, machine.Memalign, machine.Valloc, machine.Pvalloc,
			machine.Strdup, machine.IndependentCalloc, machine.IndependentComalloc, machine.Free)
		return machine.Call{
			Op: op, Size: w.size(), Count: w.number(4), Align: 1 << w.number(12), Data: []byte("text"), Sizes: []uint64{w.size(), 8},
		}
	}
	return machine.Call{Op: machine.Malloc, Size: w.size()}
}

// strayWrite puts a likely-looking word, or a run of bytes, in or near a chunk.
func (w *workload) strayWrite(p tracker.Ptr) machine.Call {
	layout := w.Heap.Layout()
	base := oneOf(w, p.Addr(), p.Addr(), w.Heap.Break(), chunk.Reserved)
	if h := w.Dlmalloc; h != nil {
		base = oneOf(w, p.Addr(), p.Addr(), layout.Payload(h.Top().Chunk), layout.Payload(h.DV().Chunk))
	}
	at := tracker.At(base).Add((int64(w.number(oneOf[uint64](w, 8, 256))) - 2) * int64(layout.Word))
	if w.number(3) == 0 {
		return machine.Call{Op: machine.Memset, Ptr: at, Value: int64(w.number(256)), Size: w.number(64)}
	}
	value := oneOf(w, heap.Addr(w.size()), heap.Addr(layout.ChunkOf(oneOf(w, w.pointers[:]...).Addr())))
	return machine.Call{Op: machine.WritePtr, Ptr: at, From: tracker.At(value), Size: layout.Word}
}

// requireFitsTerminal checks text for its width and for control characters.
func requireFitsTerminal(t *testing.T, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		if style.Width(line) > style.Columns || strings.ContainsAny(line, "\t\x1b") || strings.Contains(line, "%!") {
			require.Fail(t, "a bad line", "%q in\n%s", line, text)
		}
	}
}
