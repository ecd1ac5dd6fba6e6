package parts

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap"
)

// Head spells out a word of size and flags, as in "24 | CINUSE | PINUSE".
func Head(a heap.Allocator, head chunk.Tag) string {
	text := strconv.FormatUint(a.Memory().SizeIn(head), 10)
	for _, flag := range a.Describe().Flags {
		if head&flag.Bit != 0 {
			text += " | " + flag.Name
		}
	}
	return text
}

// Sizes returns the sizes that a list holds, such as "24" or "512 to 767".
func Sizes(d *heap.Description, list int) string {
	switch own := d.Lists[list]; {
	case own.Ring: // a small bin
		return fmt.Sprint(own.MinSize)
	case list == len(d.Lists)-1:
		return fmt.Sprint(own.MinSize, " and up")
	default:
		return fmt.Sprint(own.MinSize, " to ", d.Lists[list+1].MinSize-1)
	}
}

// BitOf returns the bitmap that has a list's bit, and the list's number there. If
// no bitmap has it, the name is empty and the number is the list's own.
func BitOf(d *heap.Description, list int) (bitmap string, bit int) {
	const perBitmap = 32
	if i := list / perBitmap; i < len(d.Bitmaps) {
		return d.Bitmaps[i], list % perBitmap
	}
	return "", list
}

// HeadedBy returns the list that the pretend chunk c anchors, if any.
func HeadedBy(d *heap.Description, c chunk.Chunk) (heap.List, bool) {
	if i := slices.IndexFunc(d.Lists, func(l heap.List) bool { return l.Head == c }); i >= 0 {
		return d.Lists[i], true
	}
	return heap.List{}, false
}

// meaning reads the value that one part of the chunk c holds now. It is empty
// for a part that holds nothing to read.
func meaning(a heap.Allocator, c chunk.Chunk, part chunk.Part) string {
	value, _ := a.Memory().Peek(part.Start)
	switch {
	case part.Holds == chunk.SizeAndFlags:
		return Head(a, chunk.Tag(value))
	case part.Holds == chunk.Link:
		return cmp.Or(link(a, c, part.Name, chunk.Chunk(value)), chunk.Chunk(value).String())
	case part.Name == chunk.Index.String():
		return fmt.Sprint("tree bin ", value)
	case part.Name == chunk.PrevFoot.String(): // only a direct mapping has its own
		return offset(value)
	case part.Name == "foot":
		return fmt.Sprintf("%d, in the next prev_foot", value)
	}
	return ""
}

// link says where a link leads, if that is not simply to another chunk.
func link(a heap.Allocator, from chunk.Chunk, name string, to chunk.Chunk) string {
	list, isHead := HeadedBy(a.Describe(), to)
	switch {
	case to == from:
		return "itself"
	case isHead:
		return "the head of " + list.Name
	case to == 0 && name == chunk.Parent.String():
		return "none, as a ring mate"
	case to == 0:
		return "none"
	}
	return ""
}

func offset(prevFoot uint64) string {
	if prevFoot&chunk.IsMapped != 0 {
		return fmt.Sprintf("offset %d, + 1 to mark a mapping", prevFoot-chunk.IsMapped)
	}
	return fmt.Sprintf("offset %d in the mapping", prevFoot)
}

// Written names a word that the allocator wrote, and reads its new value. If the
// write was one of a chunk's new tags, marked is that chunk.
func Written(a heap.Allocator, w event.Wrote, marked event.Marked) (name, meaning string) {
	name = fmt.Sprintf("%v of %v", w.Field, w.Chunk)
	if list, isHead := HeadedBy(a.Describe(), w.Chunk); isHead && list.FirstBit != 0 {
		name = "root of " + list.Name
	} else if isHead {
		name = fmt.Sprintf("%v of %s's head", w.Field, list.Name)
	}
	switch {
	case w.Field == chunk.AnyField:
		return "word", ""
	case marked.State == chunk.Epilogue && w.Chunk == marked.Chunk:
		name = "header of the epilogue"
	case w.Field == chunk.Index:
		return name, fmt.Sprint("tree bin ", w.New)
	case w.Field.IsLink():
		return name, link(a, w.Chunk, w.Field.String(), chunk.Chunk(w.New))
	case w.Field == chunk.PrevFoot && marked.State == heap.Mapped && w.Chunk == marked.Chunk:
		return name, offset(w.New)
	case w.Field == chunk.PrevFoot && a.Memory().Footers && w.New == chunk.Footer:
		return name, "the footer of the chunk before"
	case w.Field == chunk.PrevFoot:
		return name, fmt.Sprintf("the foot of %v, %d", w.Chunk-chunk.Chunk(w.New), w.New)
	case marked.State == heap.Top && w.Chunk == marked.Next():
		return "head after top", fmt.Sprintf("%d bytes in reserve", w.New)
	case marked.State == heap.Fenceposts, marked.State == heap.Mapped && w.Chunk == marked.Next():
		return "fencepost", ""
	case marked.State == heap.Mapped && w.Chunk != marked.Chunk:
		return "end of the mapping", ""
	}
	return name, Head(a, chunk.Tag(w.New))
}
