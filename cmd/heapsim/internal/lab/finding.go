package lab

import (
	"bytes"
	"fmt"
	"math"
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

func (m *Mistake) say(kind tracker.Kind, format string, args ...any) {
	m.Kind, m.Message = kind, fmt.Sprintf(format, args...)
}

// label names a block as the student sees it: in a shrunk trace, by its pointer.
func (m *Mistake) label(b tracker.Block) string {
	if m.trace == "" {
		return fmt.Sprintf("p%d (%s)", b.ID, words.Count(b.Size, "byte"))
	}
	return b.String()
}

// describe words the driver's verdict on a failed run.
func (a *Allocator) describe(traceName string, r *run) *Mistake {
	c := r.last()
	m := &Mistake{TraceLine: c.Line, allocator: a, trace: traceName, run: r}
	given, made, before := m.lastBlocks()
	call := a.callText(c, given.Addr.String())
	if traceName == "" {
		call = a.callText(c, c.pointer())
	}
	m.Block, m.Addr = given, given.Addr

	switch damage := r.Damage; r.Verdict {
	case initFailed, returnedNull:
		m.describeRefusal(call)
	case misaligned, outside, overlap:
		m.Block, m.Addr = made, made.Addr
		delete(before, c.Block)
		m.describePlace(call, before)
	case changed:
		if m.Block, m.Other = before[int(damage.Block)], made; c.frees() {
			m.Other = given
		}
		m.say(tracker.PayloadChanged, "%s wrote to byte %s of %s, which is live", call, words.Comma(damage.Offset), m.label(m.Block))
		m.describeDamage()
	case lost:
		m.Block, m.Other = made, given
		m.say(tracker.PayloadChanged, "%s returned %v, but lost byte %s of %s, which was at %v",
			call, made.Addr, words.Comma(damage.Offset), m.label(given), given.Addr)
		m.describeDamage()
	case notZero:
		m.Block = made
		m.say(tracker.PayloadChanged, "%s returned %v, but did not clear byte %s", call, made.Addr, words.Comma(damage.Offset))
		m.describeDamage()
	case hung:
		m.say(tracker.Hang, "%s does not return", call)
	default:
		m.describeEnd(call)
	}
	return m
}

func (m *Mistake) describeDamage() {
	damage := m.run.Damage
	m.Addr, m.Offset, m.Found = m.Block.Addr+heap.Addr(damage.Offset), int64(damage.Offset), []byte{byte(damage.Found)}
	m.Message += fmt.Sprintf("; %v holds 0x%02x, not 0x%02x", m.Addr, damage.Found, damage.Expected)
}

func (m *Mistake) describeRefusal(call string) {
	r := m.run
	live := humanize.IBytes(ledgerOf(r.calls[:max(len(r.calls)-1, 0)]).ActiveBytes)
	switch {
	case r.Verdict == initFailed:
		m.say(tracker.OutOfMemory, "%s reported that it failed", call)
	case r.HasSegment != 0:
		m.say(tracker.OutOfMemory, "%s returned NULL, with %s live in a segment of %s", call, live, humanize.IBytes(r.Limit))
	default:
		m.say(tracker.OutOfMemory, "%s returned NULL, with %s live in a heap of %s", call, live, humanize.IBytes(r.HeapSize))
	}
	switch {
	case r.wasRefused():
		m.Message += fmt.Sprintf("; mem_sbrk(%d) had failed, as the heap cannot shrink or pass %s", int64(r.Refused), humanize.IBytes(r.Limit))
	case r.HasSegment == 0:
		m.Message += "; mem_sbrk had refused nothing"
	}
}

// wasRefused reports whether mem_sbrk failed during the last call.
func (r *run) wasRefused() bool { return r.RefusedAt == r.At+1 }

// isSegmentFull reports whether the last request was too large for the unused end of a segment.
func (r *run) isSegmentFull() bool { return r.HasSegment != 0 && r.HeapSize+r.last().Size > r.Limit }

// ranOut reports whether the last call failed for want of memory, in whatever way.
func (r *run) ranOut() bool { return r.Verdict == returnedNull || r.wasRefused() || r.isSegmentFull() }

func (m *Mistake) describePlace(call string, live map[int]tracker.Block) {
	r := m.run
	start, end := m.Block.Addr, m.Block.Addr+heap.Addr(m.Block.Size)
	low, high := heap.Addr(r.Base), heap.Addr(r.Base+r.HeapSize)
	if r.HasSegment != 0 {
		high = low + heap.Addr(r.Limit)
	}
	switch {
	case r.Verdict == misaligned:
		m.say(tracker.Misaligned, "%s returned %v, which is %s past a multiple of %d", call, start, words.Count(uint64(start)%r.Align, "byte"), r.Align)
	case r.Verdict == outside && low <= start && start < high:
		m.say(tracker.OutsideHeap, "%s returned %v, so the block ends %s past the end of the heap at %v", call, start, words.Count(uint64(end-high), "byte"), high)
	case r.Verdict == outside:
		m.say(tracker.OutsideHeap, "%s returned %v, but the heap runs from %v to %v", call, start, low, high)
	default:
		for _, b := range live {
			if b.Size > 0 && b.Addr < end && start < b.Addr+heap.Addr(b.Size) && (m.Other.ID == 0 || b.Addr < m.Other.Addr) {
				m.Other = b
			}
		}
		shared := min(end, m.Other.Addr+heap.Addr(m.Other.Size)) - max(start, m.Other.Addr)
		m.say(tracker.Overlap, "%s returned %v, but %s is live at %v; they share %s", call, start, m.label(m.Other), m.Other.Addr, words.Count(uint64(shared), "byte"))
	}
}

// describeEnd is for a call that ended the process, and for the checker's objection.
func (m *Mistake) describeEnd(call string) {
	r := m.run
	var how string
	switch r.Verdict {
	case rejected:
		how = "reported a bad heap"
	case asserted:
		condition, _, _ := bytes.Cut(r.Text[:], []byte{0})
		how = "failed assert(" + words.Printable(string(condition)) + ")"
	case exited:
		how = fmt.Sprintf("called exit(%d)", int32(r.Code))
	case overflowed:
		how = "overflowed the stack, as endless recursion does"
	case signalled:
		how = m.describeSignal()
	default:
		how = "ended the process (" + r.ending + ")"
	}
	if r.isObjection() {
		m.say(tracker.HeapCorruption, "after %s, %s %s", call, m.allocator.name("checkheap"), how)
	} else {
		m.say(tracker.Crash, "%s %s", call, how)
	}
	if r.wasRefused() {
		m.Message += fmt.Sprintf("; mem_sbrk(%d) had just failed", int64(r.Refused))
	} else if r.isSegmentFull() {
		m.Message += "; the blocks had reached the end of a segment of " + humanize.IBytes(r.Limit)
	}
}

func (m *Mistake) describeSignal() string {
	const (
		firstPage = 4096
		busError  = 7
	)
	r := m.run
	switch signal := syscall.Signal(r.Code); {
	case signal == syscall.SIGABRT:
		return "called abort"
	case signal == syscall.SIGFPE:
		return "died of SIGFPE, as a division by 0 does"
	case signal != syscall.SIGSEGV && r.Code != busError:
		return fmt.Sprintf("died of a signal (%v)", signal)
	case r.Address == math.MaxUint64:
		return "died of SIGSEGV: it used a pointer that is no address at all, such as the bytes of a payload or a tag"
	}
	m.Block, m.Addr = tracker.Block{}, heap.Addr(r.Address)
	if r.Address < firstPage {
		return fmt.Sprintf("died of SIGSEGV: it used the address %#x, which is NULL or just past it", r.Address)
	}
	return fmt.Sprintf("died of SIGSEGV: it used the address %#x, which is outside the heap", r.Address)
}
