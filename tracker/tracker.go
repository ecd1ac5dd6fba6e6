package tracker

import (
	"bytes"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// ErrStopped is the error of the call that [Options.StopAt] names.
var ErrStopped = errors.New("stopped")

// Tracker is a heap that checks how it is used.
//
// A call that allocates returns an error exactly when it fails. The other
// calls return an [*Error] if they made a finding. Either way the finding
// is also kept for [Tracker.Report], so the error may be ignored.
type Tracker struct {
	mu      lock
	heap    heap.Allocator
	mem     *chunk.Memory // the allocator's, only for reading heads and for guards
	guard   []byte        // the pattern
	options Options
	sites   sites
	// intercepts is set if FailAt, StopAt or Logger has to see each call.
	intercepts bool
	// routine is the allocator, if it is dlmalloc and the options allow routine calls.
	routine *heap.Heap

	prefetched uint64 // keeps the compiler from dropping the loads of Prefetch

	// The serial counts placements. It outlives Reset, so that old pointers stay
	// stale, and starts far from other trackers', so that theirs are refused.
	serial, firstSerial uint64

	state
}

// lock is a mutex that [Options.SingleGoroutine] can switch off.
type lock struct {
	mutex sync.Mutex
	off   bool
}

func (l *lock) Lock() {
	if !l.off {
		l.mutex.Lock()
	}
}

func (l *lock) Unlock() {
	if !l.off {
		l.mutex.Unlock()
	}
}

// state is what [Tracker.Reset] forgets.
type state struct {
	here     SiteID // of the call in progress
	lastID   uint64
	attempts uint64 // allocating calls so far
	stats    Stats
	records  records
	history  history
	index    *index // nil until an address has to be looked up
	stored   storedPointers
	reported reported      // nil until a mistake has written something
	recent   []recentBlock // nil until the first Mark
	damage
	quarantine quarantine
	findings   findings
	movedTo    heap.Addr // during [Tracker.ClaimMoved]
}

var trackersMade atomic.Uint64

// New returns a tracker on a new heap. Call [Tracker.Close] when done.
func New(options Options) (*Tracker, error) {
	options, err := options.resolve()
	if err != nil {
		return nil, err
	}
	h := options.Allocator
	if h == nil {
		if h, err = heap.New(options.Heap); err != nil {
			return nil, err
		}
	}
	const spacing = 0x9E3779B9 // 2^32 over the golden ratio, which spreads best
	firstSerial := trackersMade.Add(1) * spacing
	t := &Tracker{
		serial: firstSerial, firstSerial: firstSerial,
		mu:         lock{off: options.SingleGoroutine},
		heap:       h,
		mem:        h.Memory(),
		guard:      bytes.Repeat([]byte{options.GuardByte}, options.Guard),
		options:    options,
		intercepts: options.FailAt != 0 || options.StopAt != 0 || options.Logger != nil,
		sites:      newSites(options.File),
	}
	if dlmalloc := t.Heap(); dlmalloc != nil && dlmalloc.Options().Discard == nil && !t.intercepts && options.FillFreed == 0 {
		t.routine = dlmalloc
	}
	return t, nil
}

// Close runs a last [Tracker.Check] and gives the arena back to the host. The
// report can still be had. Other calls fail with [heap.ErrClosed], and slices
// from [Tracker.Window] and [Tracker.Bytes] must not be used again.
func (t *Tracker) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.here = 0
	t.check()
	t.stats.PeakFootprint = t.currentStats().PeakFootprint
	t.mem = &chunk.Memory{Layout: t.mem.Layout}
	return t.heap.Close()
}

// closed reports whether the arena is gone, as it also is if someone has closed the
// allocator itself. No head may be read then, since those reads are unchecked.
func (t *Tracker) closed() bool { return !t.mem.Holds(0) }

// Reset empties the heap and forgets every block, finding and statistic. IDs
// count from 1 again, and pointers from before are refused as stale.
func (t *Tracker) Reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.state = state{}
	t.heap.Reset()
}

// Allocator returns the allocator underneath, to observe or walk. Its methods do
// not take the tracker's lock, and what they allocate is not tracked: code that
// wants a heap's calls gets them from [Tracker.Addresses].
func (t *Tracker) Allocator() heap.Allocator { return t.heap }

// Heap is [Tracker.Allocator] for dlmalloc, which can be tuned as well. It is nil
// under any other allocator.
func (t *Tracker) Heap() *heap.Heap {
	h, _ := t.heap.(*heap.Heap)
	return h
}

// Guard returns how many guard bytes follow each block.
func (t *Tracker) Guard() uint64 { return uint64(len(t.guard)) }
