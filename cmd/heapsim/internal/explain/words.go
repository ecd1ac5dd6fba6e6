package explain

import (
	"fmt"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/draw"
	"github.com/heapsim/heapsim/heap"
)

// wordsShown is more than any one decision writes.
const wordsShown = 32

// wordsIn describes the writes among events, and counts those it leaves out.
func (t *telling) wordsIn(events []event.Event) (written []Word, more int) {
	for i, ev := range events {
		w, isWrite := ev.(event.Wrote)
		switch {
		case !isWrite:
		case len(written) == wordsShown:
			more++
		default:
			role, meaning := t.roleOf(w, markAfter(events[i:]))
			written = append(written, Word{w.Addr, w.Old, w.New, role, meaning})
		}
	}
	return written, more
}

// markAfter returns the marking that some writes were for, if they were for one.
func markAfter(events []event.Event) (marked event.Marked) {
	for _, ev := range events {
		if _, isWrite := ev.(event.Wrote); !isWrite {
			marked, _ = ev.(event.Marked)
			break
		}
	}
	return marked
}

func (t *telling) roleOf(w event.Wrote, marked event.Marked) (role, meaning string) {
	role = fmt.Sprintf("%v of %v", w.Field, w.Chunk)
	if bin, isHead := bins.HeadedBy(w.Chunk); isHead && bin.IsTree() {
		role = fmt.Sprintf("root of %v", bin)
	} else if isHead {
		role = fmt.Sprintf("%v of %v's head", w.Field, bin)
	}
	switch {
	case w.Field == chunk.Index:
		return role, fmt.Sprintf("tree bin %d", w.New)
	case w.Field > chunk.Head:
		return role, draw.LinkMeaning(w.Chunk, w.Field, chunk.Chunk(w.New))
	case w.Field == chunk.PrevFoot && marked.State == heap.Mapped && w.Chunk == marked.Chunk:
		return role, draw.OffsetMeaning(w.New)
	case w.Field == chunk.PrevFoot && t.layout.Footers && w.New == chunk.Footer:
		return role, "the footer of the chunk before"
	case w.Field == chunk.PrevFoot:
		return role, fmt.Sprintf("the foot of %v, %d", w.Chunk-chunk.Chunk(w.New), w.New)
	case marked.State == heap.Top && w.Chunk == marked.Next():
		return "head after top", fmt.Sprintf("%d bytes in reserve", w.New)
	case marked.State == heap.Fenceposts, marked.State == heap.Mapped && w.Chunk == marked.Next():
		return "fencepost", ""
	case marked.State == heap.Mapped && w.Chunk != marked.Chunk:
		return "end of the mapping", ""
	}
	return role, draw.HeadMeaning(chunk.Tag(w.New))
}
