package tracker

import (
	"bytes"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// trail follows an unchecked write upwards, and remembers what it hit. The write
// went on for as long as all that can be checked is wrong, unless the bytes on
// the way show that it cannot have.
type trail struct {
	*Tracker
	cause   *Finding
	value   byte // the last that it is known to have written
	uniform bool // as far as is known it wrote nothing else, as memset does
}

// enoughToTell is how many equal bytes make a write uniform.
const enoughToTell = 4

// trailOf starts from the bytes that a write is known to have hit.
func (t *Tracker) trailOf(start, end heap.Addr, cause *Finding) trail {
	seen := t.window(start, uint64(end-start))
	if len(seen) == 0 {
		return trail{Tracker: t, cause: cause}
	}
	value := seen[len(seen)-1]
	return trail{t, cause, value, len(seen) >= enoughToTell && bytes.Count(seen, []byte{value}) == len(seen)}
}

// couldWrite reports whether the byte at addr may be this write's. A tag's flag
// may have been changed since.
func (w trail) couldWrite(addr heap.Addr) bool {
	return !w.uniform || (w.mem.Bytes(addr, 1)[0]^w.value)&^byte(w.mem.PrevFlag) == 0
}

// fromPattern follows a write that has hit the last byte of r's guard.
func (w trail) fromPattern(r *record) {
	if next := w.next(r); next != nil {
		w.throughBlocks(next)
	}
}

func (w trail) next(r *record) *record {
	start, pattern, _ := w.pattern(r)
	_, end := w.extent(r)
	return w.toNextHead(start+heap.Addr(len(pattern)), end)
}

// throughChunks is fromPattern for a write in the free chunks from start up.
func (w trail) throughChunks(from, start heap.Addr) {
	if next := w.toNextHead(from, start); next != nil {
		w.throughBlocks(next)
	}
}

// throughBlocks follows a write that has hit r's head.
func (w trail) throughBlocks(r *record) {
	for r != nil && w.crossed(r) {
		start, pattern, value := w.pattern(r)
		hit := 0
		for hit < len(pattern) && (pattern[hit] != value || w.uniform && w.value == value) {
			hit++
		}
		if !w.uniform { // some of its bytes may equal the pattern by chance
			offset, part := changed(pattern, value)
			hit = int(offset) + len(part)
		}
		w.remember(start, start+heap.Addr(hit), w.cause)
		if hit < len(pattern) {
			return
		}
		r.flags |= overran
		r = w.next(r)
	}
}

// crossed reports whether the write went on from r's head to its guard.
func (w trail) crossed(r *record) bool {
	start, pattern, value := w.pattern(r)
	payload := w.window(r.addr, uint64(start-r.addr))
	switch {
	case len(pattern) > 0 && (pattern[0] == value || !w.couldWrite(start)):
		return false
	case len(payload) == 0:
		return true
	case w.uniform: // the program may have written some of the payload since
		return bytes.IndexByte(payload, w.value) >= 0
	}
	fill := bytes.Repeat([]byte{w.options.FillNew}, min(4, len(payload)))
	return w.options.FillNew == 0 || !bytes.Contains(payload, fill)
}

// toNextHead follows the write from an address, through any free chunks, which
// begin at start. It returns the block whose head it has hit, or nil.
func (w trail) toNextHead(from, start heap.Addr) *record {
	next := w.blockAbove(from)
	limit := ^heap.Addr(0)
	if next != nil {
		limit, _ = w.extent(next)
	}
	if next != nil && w.headIsNewlyWrong(next) && (limit <= start || w.passed(start, limit)) {
		w.remember(from, next.addr, w.cause)
		w.freeChunksHit = w.freeChunksHit || limit > start
		return next
	}
	end := from
	for w.uniform && end < limit && bytes.Equal(w.window(end, 1), []byte{w.value}) {
		end++
	}
	w.remember(from, min(max(end, start), limit), w.cause)
	if start < limit {
		w.rememberFields(start)
		w.freeChunksHit = w.freeChunksHit || end > start || !w.uniform
	}
	for _, last := range w.reported.pages(from-1, from, false) {
		if w.uniform || w.Guard() < enoughToTell && from <= start {
			last[0] |= trailEnds
		}
	}
	return nil
}

// rememberFields takes in the head and the links of a free chunk, as they are.
// Those that are whole do no harm there: a later mistake would change them.
func (w trail) rememberFields(head heap.Addr) {
	const words = 7
	end := head + heap.Addr(words*w.mem.Word)
	if next := w.blockAbove(head + 1); next != nil {
		end = min(end, next.addr-heap.Addr(w.mem.Word))
	}
	w.remember(head, end, w.cause)
}

// passed reports whether the write went through the free chunks from start up to
// a wrong head. If it did, the foot before that head is no size any longer.
func (w trail) passed(start, head heap.Addr) bool {
	between := w.window(start, uint64(head-start))
	if between == nil || !w.couldWrite(head) {
		return false
	}
	if w.uniform && w.value != 0 { // the allocator may have written new tags since
		return bytes.IndexByte(between, w.value) >= 0
	}
	foot := w.mem.Load(head-heap.Addr(w.mem.Word)) &^ uint64(w.mem.FlagBits)
	return foot < w.mem.MinSize || foot > uint64(head-start)+8*w.mem.Word
}

// resumeTrail finds the uniform write that hit r's head, when the allocator has covered its
// traces on the way. It does so when it makes blocks out of dv, whose tags it writes
// without reading them.
func (t *Tracker) resumeTrail(r *record) bool {
	head, _ := t.extent(r)
	below, covered := t.blockBelow(head-1), false
	for ; below != nil; below, covered = t.blockBelow(below.addr-heap.Addr(t.mem.Word)-1), true {
		if t.inspectPattern(below); int32(below.serial-r.serial) < 0 { // older than r, so it was there all along
			break
		}
	}
	from := heap.Addr(chunk.Reserved)
	if below != nil {
		from = below.end()
	}
	var last reportedByte
	var lastAt heap.Addr
	for at, page := range t.reported.pages(from, head, false) {
		for i, b := range page {
			if b&trailEnds != 0 {
				last, lastAt = b, at+heap.Addr(i)
			}
		}
	}
	w := trail{t, t.causeOf(last), last.value(), true}
	if last == 0 || !covered && head-lastAt <= heap.Addr(t.mem.MinSize) || !w.couldWrite(head) {
		return !t.headIsNewlyWrong(r)
	}
	t.remember(head, r.addr, w.cause)
	w.throughBlocks(r)
	return true
}
