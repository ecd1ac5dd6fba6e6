package draw

import (
	"fmt"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
)

// HeadMeaning spells a head word out, as in "24 | CINUSE | PINUSE".
func HeadMeaning(head chunk.Tag) string {
	text := fmt.Sprint(head.Size())
	if head.InUse() {
		text += " | CINUSE"
	}
	if head.PrevInUse() {
		text += " | PINUSE"
	}
	return text
}

// LinkMeaning says where a link leads, if that is not simply to another chunk.
func LinkMeaning(from chunk.Chunk, field chunk.Field, to chunk.Chunk) string {
	bin, isHead := bins.HeadedBy(to)
	switch {
	case to == from:
		return "itself"
	case isHead:
		return "the head of " + bin.String()
	case to == 0 && field == chunk.Parent:
		return "none, as a ring mate"
	case to == 0:
		return "none"
	}
	return ""
}

// Sizes returns the sizes that a bin holds, such as "24" or "512 to 767".
func Sizes(bin bins.Bin) string {
	switch {
	case !bin.IsTree():
		return fmt.Sprint(bin.MinSize())
	case bin == bins.Count-1:
		return fmt.Sprint(bin.MinSize(), " and up")
	}
	return fmt.Sprint(bin.MinSize(), " to ", (bin+1).MinSize()-1)
}

// OffsetMeaning reads the prev_foot of a direct mapping.
func OffsetMeaning(prevFoot uint64) string {
	if prevFoot&chunk.IsMapped != 0 {
		return fmt.Sprintf("offset %d, + 1 to mark a mapping", prevFoot-chunk.IsMapped)
	}
	return fmt.Sprintf("offset %d in the mapping", prevFoot)
}
