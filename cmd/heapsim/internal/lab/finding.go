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

// A describer fills in a mistake from the driver's verdict.
type describer struct {
	a *Allocator
	m *Mistake
	r *run
}

func (d describer) say(kind tracker.Kind, format string, args ...any) {
	d.m.Kind, d.m.Message = kind, fmt.Sprintf(format, args...)
}

// label names a block as the student sees it: in a shrunk trace, by its pointer.
func (d describer) label(b tracker.Block) string {
	if d.m.trace == "" {
		return fmt.Sprintf("p%d (%s)", b.ID, words.Count(b.Size, "byte"))
	}
	return b.String()
}

func (d describer) describe() {
	m, r, c := d.m, d.r, d.r.last()
	before, after := m.blocksBefore(max(len(r.calls)-1, 0)), m.blocksBefore(len(r.calls))
	given, made := before[c.Block], after[c.Block]
	call := d.a.callText(c, given.Addr.String())
	if m.trace == "" {
		call = d.a.callText(c, fmt.Sprint("p", c.Block))
	}
	m.Block, m.Addr = given, given.Addr

	switch damage := r.Damage; r.Verdict {
	case initFailed, returnedNull:
		d.describeRefusal(call)
	case misaligned, outside, overlap:
		m.Block, m.Addr = made, made.Addr
		delete(before, c.Block)
		d.describePlace(call, before)
	case changed:
		if m.Block, m.Other = before[int(damage.Block)], made; c.frees() {
			m.Other = given
		}
		d.say(tracker.PayloadChanged, "%s wrote to byte %s of %s, which is live", call, words.Comma(damage.Offset), d.label(m.Block))
		d.describeDamage()
	case lost:
		m.Block, m.Other = made, given
		d.say(tracker.PayloadChanged, "%s returned %v, but lost byte %s of %s, which was at %v",
			call, made.Addr, words.Comma(damage.Offset), d.label(given), given.Addr)
		d.describeDamage()
	case notZero:
		m.Block = made
		d.say(tracker.PayloadChanged, "%s returned %v, but did not clear byte %s", call, made.Addr, words.Comma(damage.Offset))
		d.describeDamage()
	case hung:
		d.say(tracker.Hang, "%s does not return", call)
	default:
		d.describeEnd(call)
	}
}

func (d describer) describeDamage() {
	m, damage := d.m, d.r.Damage
	m.Addr, m.Offset, m.Found = m.Block.Addr+heap.Addr(damage.Offset), int64(damage.Offset), []byte{byte(damage.Found)}
	m.Message += fmt.Sprintf("; %v holds 0x%02x, not 0x%02x", m.Addr, damage.Found, damage.Expected)
}

func (d describer) describeRefusal(call string) {
	r := d.r
	live := humanize.IBytes(ledgerOf(r.calls[:max(len(r.calls)-1, 0)]).ActiveBytes)
	switch {
	case r.Verdict == initFailed:
		d.say(tracker.OutOfMemory, "%s reported that it failed", call)
	case d.a.hasSegment:
		d.say(tracker.OutOfMemory, "%s returned NULL, with %s live in a segment of %s", call, live, humanize.IBytes(r.Limit))
	default:
		d.say(tracker.OutOfMemory, "%s returned NULL, with %s live in a heap of %s", call, live, humanize.IBytes(r.HeapSize))
	}
	switch {
	case r.wasRefused():
		d.m.Message += fmt.Sprintf("; mem_sbrk(%d) had failed, as the heap cannot shrink or pass %s", int64(r.Refused), humanize.IBytes(r.Limit))
	case !d.a.hasSegment:
		d.m.Message += "; mem_sbrk had refused nothing"
	}
}

// wasRefused reports whether mem_sbrk failed during the last call.
func (r *run) wasRefused() bool { return r.RefusedAt == r.At+1 }

// isSegmentFull reports whether the last request was too large for the unused end of a segment.
func (r *run) isSegmentFull() bool { return r.HasSegment != 0 && r.HeapSize+r.last().Size > r.Limit }

// ranOut reports whether the last call failed for want of memory, in whatever way.
func (r *run) ranOut() bool { return r.Verdict == returnedNull || r.wasRefused() || r.isSegmentFull() }

func (d describer) describePlace(call string, live map[int]tracker.Block) {
	m, r := d.m, d.r
	start, end := m.Block.Addr, m.Block.Addr+heap.Addr(m.Block.Size)
	low, high := heap.Addr(r.Base), heap.Addr(r.Base+r.HeapSize)
	if d.a.hasSegment {
		high = low + heap.Addr(r.Limit)
	}
	switch {
	case r.Verdict == misaligned:
		d.say(tracker.Misaligned, "%s returned %v, which is %s past a multiple of %d", call, start, words.Count(uint64(start)%r.Align, "byte"), r.Align)
	case r.Verdict == outside && low <= start && start < high:
		d.say(tracker.OutsideHeap, "%s returned %v, so the block ends %s past the end of the heap at %v", call, start, words.Count(uint64(end-high), "byte"), high)
	case r.Verdict == outside:
		d.say(tracker.OutsideHeap, "%s returned %v, but the heap runs from %v to %v", call, start, low, high)
	default:
		for _, b := range live {
			if b.Size > 0 && b.Addr < end && start < b.Addr+heap.Addr(b.Size) && (m.Other.ID == 0 || b.Addr < m.Other.Addr) {
				m.Other = b
			}
		}
		shared := min(end, m.Other.Addr+heap.Addr(m.Other.Size)) - max(start, m.Other.Addr)
		d.say(tracker.Overlap, "%s returned %v, but %s is live at %v; they share %s", call, start, d.label(m.Other), m.Other.Addr, words.Count(uint64(shared), "byte"))
	}
}

// describeEnd is for a call that ended the process, and for the checker's objection.
func (d describer) describeEnd(call string) {
	r := d.r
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
		how = d.describeSignal()
	default:
		how = "ended the process (" + r.ending + ")"
	}
	if r.isObjection() {
		d.say(tracker.HeapCorruption, "after %s, %s %s", call, d.a.name("checkheap"), how)
	} else {
		d.say(tracker.Crash, "%s %s", call, how)
	}
	if r.wasRefused() {
		d.m.Message += fmt.Sprintf("; mem_sbrk(%d) had just failed", int64(r.Refused))
	} else if r.isSegmentFull() {
		d.m.Message += "; the blocks had reached the end of a segment of " + humanize.IBytes(r.Limit)
	}
}

func (d describer) describeSignal() string {
	const (
		firstPage = 4096
		busError  = 7
	)
	r := d.r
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
	d.m.Block, d.m.Addr = tracker.Block{}, heap.Addr(r.Address)
	if r.Address < firstPage {
		return fmt.Sprintf("died of SIGSEGV: it used the address %#x, which is NULL or just past it", r.Address)
	}
	return fmt.Sprintf("died of SIGSEGV: it used the address %#x, which is outside the heap", r.Address)
}
