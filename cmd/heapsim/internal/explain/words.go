package explain

import (
	"fmt"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/draw"
	"github.com/heapsim/heapsim/heap"
)

// wordsShown is more than any one decision writes.
const wordsShown = 32

// wordsIn describes the writes among events, and counts those it leaves out.
func (t *telling) wordsIn(events []chunk.Event) (written []Word, more int) {
	for i, event := range events {
		w, isWrite := event.(chunk.Wrote)
		switch {
		case !isWrite:
		case len(written) == wordsShown:
			more++
		default:
			role, meaning := t.roleOf(w, markAfter(events[i:]))
			written = append(written, Word{t.layout.FieldAddr(w.Chunk, w.Field), w.Old, w.New, role, meaning})
		}
	}
	return written, more
}

// markAfter returns the marking that some writes were for, if they were for one.
func markAfter(events []chunk.Event) (marked heap.Marked) {
	for _, event := range events {
		if _, isWrite := event.(chunk.Wrote); !isWrite {
			marked, _ = event.(heap.Marked)
			break
		}
	}
	return marked
}

func (t *telling) roleOf(w chunk.Wrote, marked heap.Marked) (role, meaning string) {
	role = fmt.Sprintf("%v of %v", w.Field, w.Chunk)
	if bin, isHead := bins.HeadedBy(w.Chunk); isHead && bin.IsTree() {
		role = fmt.Sprintf("root of %v", bin)
	} else if isHead {
		role = fmt.Sprintf("%v of %v's head", w.Field, bin)
	}
	switch {
	case w.Field > chunk.Head && t.textbook:
		return role, draw.NoListLink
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
