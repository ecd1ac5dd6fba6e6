package figure

import (
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/parts"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
)

// A heap of more than mostBlocks shows only its two ends, the blocks on either
// side of the focus, and the first few whose sizes cannot be followed.
const (
	mostBlocks     = 40
	atEachEnd      = 3
	besideFocus    = 5
	mostUnreadable = 5
	faultsShown    = 3 // in the notes, for a heap of any size
)

// An overview is the whole heap to scale, without the space between its segments.
type overview struct {
	live  [240]float64 // the share of each slice
	focus float64      // from 0 to 1
}

// skipped is a run of blocks that get no box.
type skipped struct{ blocks, free, bytes uint64 }

func (r *reader) selectBoxes() (boxes []box, whole *overview) {
	a := r.machine.Heap
	var count, focused int
	var total, beforeFocus uint64
	for c := range r.survey.Chunks() {
		if a.Layout().Payload(c.Chunk) <= r.focus {
			focused, beforeFocus = count, total
		}
		count, total = count+1, total+c.Size
	}
	if count > mostBlocks {
		whole = &overview{focus: float64(beforeFocus) / float64(total)}
	}

	var run skipped
	var i int
	var offset uint64
	var end chunk.Chunk
	var unreadable int
	for c, isReadable := range r.survey.Chunks() {
		if !isReadable {
			unreadable++
		}
		isShown := whole == nil || !isReadable && unreadable <= mostUnreadable ||
			i < atEachEnd || i >= count-atEachEnd || max(i-focused, focused-i) <= besideFocus
		if isShown && run.blocks > 0 {
			boxes, run = append(boxes, run.box(parts.TermsOf(a))), skipped{}
		}
		switch {
		case !isShown:
			run.add(c)
		case isReadable:
			boxes = append(boxes, r.box(c))
		default:
			boxes = append(boxes, r.unreadable(c))
		}
		if isShown {
			boxes[len(boxes)-1].startsRow = c.Chunk != end
		}
		if whole != nil && !c.State.IsFree() {
			whole.add(float64(offset)/float64(total), float64(offset+c.Size)/float64(total))
		}
		i, offset, end = i+1, offset+c.Size, c.Next()
	}
	return boxes, whole
}

func (s *skipped) add(c heap.ChunkInfo) {
	s.blocks, s.bytes = s.blocks+1, s.bytes+c.Size
	if c.State.IsFree() {
		s.free++
	}
}

func (s *skipped) box(terms *parts.Terms) box {
	return box{cells: []cell{{
		caption: words.Count(s.bytes, "byte"), value: words.Count(s.blocks, "more "+terms.Chunk), note: words.Comma(s.free) + " free", look: omitted,
	}}}
}

// add counts a stretch of the heap as live. Its ends are from 0 to 1.
func (o *overview) add(from, to float64) {
	from, to = from*float64(len(o.live)), to*float64(len(o.live))
	for i := int(from); i < len(o.live) && float64(i) < to; i++ {
		o.live[i] += min(to, float64(i+1)) - max(from, float64(i))
	}
}
