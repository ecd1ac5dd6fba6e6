package tracker

import (
	"bytes"

	"github.com/heapsim/heapsim/heap"
)

// An unchecked write is seen only by its traces, so its end has to be inferred. It
// is taken to have gone on upwards from one wrong thing to the next for as long as
// the bytes between agree:
//
//   - A head that directly follows needs no more evidence.
//   - A head beyond free chunks was reached if their foot is no size any longer.
//   - A guard was reached if its first byte is wrong, and the payload before it ends
//     as the write would have left it.
//   - A uniform write, such as memset makes, reached only bytes that hold its value.

// trail is what is known of one unchecked write.
type trail struct {
	cause   *Finding
	value   byte // the last that it is known to have written
	uniform bool
}

// fieldWords is the most words that a free chunk keeps at its start, from its head on.
const fieldWords = 7

// trailOf starts from the bytes that a write is known to have hit. Fewer than
// four of them cannot show that it is uniform.
func (t *Tracker) trailOf(start, end heap.Addr, cause *Finding) trail {
	seen := t.mappedPrefix(start, uint64(end-start))
	if len(seen) == 0 {
		return trail{cause: cause}
	}
	value := seen[len(seen)-1]
	return trail{cause, value, len(seen) >= 4 && isFilled(seen, value)}
}

// followChunks follows a write from an address, through any free chunks, which
// begin at start, and through the blocks beyond.
func (t *Tracker) followChunks(w trail, from, start heap.Addr) {
	t.followBlocks(w, t.followToHead(w, from, start))
}

// followBlocks follows a write that has hit the head of r, which may be nil.
func (t *Tracker) followBlocks(w trail, r *record) {
	for r != nil && t.reachedPattern(w, r) {
		start, pattern, value := t.pattern(r)
		offset, wrong := changed(pattern, value)
		hit := int(offset) + len(wrong)
		if w.uniform {
			for hit = 0; hit < len(pattern) && pattern[hit] == w.value; {
				hit++
			}
		}
		if t.remember(start, start+heap.Addr(hit), w.cause); hit < len(pattern) {
			return
		}
		r.flags |= overran
		_, end := t.extent(r)
		r = t.followToHead(w, start+heap.Addr(hit), end)
	}
}

func (t *Tracker) reachedPattern(w trail, r *record) bool {
	start, pattern, value := t.pattern(r)
	payload := t.window(r.addr, uint64(start-r.addr))
	tail := payload[max(0, len(payload)-8):]
	switch {
	case len(pattern) > 0 && (pattern[0] == value || w.uniform && pattern[0] != w.value):
		return false
	case w.uniform:
		return len(tail) == 0 || tail[len(tail)-1] == w.value
	}
	// One value over and over is the fill, or the program's own memset.
	return len(tail) < 4 || !isFilled(tail, tail[0]) || len(pattern) > 0 && pattern[0] == tail[0]
}

// followToHead returns the next block if the write hit its head. Otherwise it takes
// in the end of the write, and returns nil.
func (t *Tracker) followToHead(w trail, from, start heap.Addr) *record {
	next, head := t.blockAbove(from), ^heap.Addr(0)
	if next != nil {
		head, _ = t.extent(next)
	}
	if next != nil && t.headIsNewlyWrong(next) && (head <= start || t.reachedHead(w, start, head)) {
		t.remember(from, next.addr, w.cause)
		t.tagsHit, t.freeChunksHit = true, t.freeChunksHit || head > start
		return next
	}
	end := from
	for w.uniform && end < head && bytes.Equal(t.window(end, 1), []byte{w.value}) {
		end++
	}
	t.remember(from, min(max(end, start), head), w.cause)
	if start < head {
		t.rememberFields(start, w.cause)
		t.freeChunksHit = t.freeChunksHit || end > start || !w.uniform
	}
	if w.uniform || t.Guard() < 4 && from <= start { // so short a guard shows one value at most
		t.noteLostTrail(w, from)
	}
	return nil
}

// rememberFields takes in the head and the links of a free chunk, as they are.
// Those that are whole hide nothing there: a later mistake would change them.
func (t *Tracker) rememberFields(head heap.Addr, cause *Finding) {
	end := head + heap.Addr(fieldWords*t.mem.Word)
	if next := t.blockAbove(head + 1); next != nil {
		end = min(end, next.addr-heap.Addr(t.mem.Word))
	}
	t.remember(head, end, cause)
}

// reachedHead is for a wrong head beyond free chunks, whose fields begin near start.
func (t *Tracker) reachedHead(w trail, start, head heap.Addr) bool {
	between := t.window(start, uint64(head-start))
	if between == nil || w.uniform && !t.headHolds(head, w.value) {
		return false
	}
	if w.uniform && w.value != 0 { // the allocator may have written a new foot since
		return bytes.IndexByte(between, w.value) >= 0
	}
	foot := t.mem.Load(head-heap.Addr(t.mem.Word)) &^ uint64(t.mem.FlagBits)
	return foot < t.mem.MinSize || foot > uint64(head-start)+fieldWords*t.mem.Word
}

// headHolds reports whether a head starts with a value, but for the flag that the
// allocator may have changed since.
func (t *Tracker) headHolds(head heap.Addr, value byte) bool {
	return (byte(t.mem.Load(head))^value)&^byte(t.mem.PrevFlag) == 0
}

// lostTrails are the places where writes were lost sight of. dlmalloc makes blocks
// out of dv without reading its tags, and so can cover the middle of a trail.
type lostTrails struct {
	list      []lostTrail
	byAddress *index // of places in the list, plus one
}

type lostTrail struct {
	trail
	at     heap.Addr
	serial uint32 // blocks placed later cannot have been hit
}

func (t *Tracker) noteLostTrail(w trail, at heap.Addr) {
	lost := &t.lostTrails
	if lost.byAddress == nil {
		lost.byAddress = t.newIndex()
	}
	if lost.byAddress.get(at) == 0 {
		lost.list = append(lost.list, lostTrail{})
		lost.byAddress.set(at, entry(len(lost.list)))
	}
	lost.list[lost.byAddress.get(at)-1] = lostTrail{w, at, uint32(t.serial)}
}

// resumeTrail follows the write that hit r's head, if its trail is covered by blocks
// that are newer than r, and the head holds the write's value.
func (t *Tracker) resumeTrail(r *record) {
	head, _ := t.extent(r)
	floor, covered := heap.Addr(0), false
	for below := t.blockBelow(head - 1); below != nil; below = t.blockBelow(floor - 1) {
		t.inspectPattern(below)
		if floor, _ = t.extent(below); int32(below.serial-r.serial) < 0 || t.headOf(below) != below.head {
			break // it was there all along
		}
		covered = true
	}
	if t.lostTrails.byAddress == nil || !t.headIsNewlyWrong(r) {
		return
	}
	place := t.lostTrails.byAddress.nearest(head, -1, func(entry) bool { return true })
	if place == 0 {
		return
	}
	w := t.lostTrails.list[place-1]
	apart := covered || head-w.at > heap.Addr(t.mem.MinSize) // else the trail was followed here, and had ended
	if w.at > floor && w.at < head && apart && int32(r.serial-w.serial) <= 0 && t.headHolds(head, w.value) {
		t.remember(head, r.addr, w.cause)
		t.followBlocks(w.trail, r)
	}
}
