package heap

import (
	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
)

// Describe returns dlmalloc's terms. Its lists are the bins, in their order.
func (h *Heap) Describe() *Description {
	if h.description != nil {
		return h.description
	}
	layout := &h.mem.Layout
	d := &Description{
		Name:    "dlmalloc " + string(h.options.Version),
		Noun:    "chunk",
		Flags:   []Flag{{"CINUSE", chunk.CINUSE}, {"PINUSE", chunk.PINUSE}},
		Bitmaps: []string{"smallmap", "treemap"},
	}
	for bin := range bins.Count {
		list := List{Name: bin.String(), MinSize: bin.MinSize(), Head: bin.Head(), First: layout.FieldAddr(bin.Head(), chunk.Fd), Ring: true}
		if bin.IsTree() {
			list.First, list.Ring, list.FirstBit = layout.FieldAddr(bin.Head(), chunk.Left), false, bin.FirstBit(layout)
		}
		d.Lists = append(d.Lists, list)
	}
	h.description = d
	return d
}

// Occupied is [Heap.BinMap]: a bit for each of [Description.Lists] that holds a chunk.
func (h *Heap) Occupied() uint64 { return uint64(h.BinMap()) }

// Unlisted returns the free chunks that are in no list: dv and top. One that is
// missing has the size 0.
func (h *Heap) Unlisted() []ChunkInfo {
	return []ChunkInfo{{Span: h.DV(), State: DV}, {Span: h.Top(), State: Top}}
}

// Parts divides up the bytes that a chunk in this state has a use for. They
// reach from its head to the next one's, since its prev_foot serves the chunk
// before. It reads nothing, so it also describes a chunk that is gone.
func (h *Heap) Parts(s chunk.Span, state State) []chunk.Part {
	word, foot := h.mem.Word, Addr(s.Next())
	p := chunk.Parts{At: h.mem.FieldAddr(s.Chunk, chunk.Head)}
	switch state {
	case Fenceposts:
		p.UpTo(foot, "fencepost", chunk.Number)
		return p.List
	case Mapped: // no chunk comes before, so prev_foot is its own
		p.At = Addr(s.Chunk)
		p.Add(word, chunk.PrevFoot.String(), chunk.Number)
	}
	p.Add(word, chunk.Head.String(), chunk.SizeAndFlags)

	switch state {
	case Top:
		p.UpTo(foot+Addr(word), "free space", chunk.Nothing)
	case Binned, DV:
		for field := chunk.Fd; state == Binned && field <= chunk.Index && (field <= chunk.Bk || s.Size >= bins.MinTreeSize); field++ {
			p.Add(word, field.String(), chunk.Link)
		}
		if last := &p.List[len(p.List)-1]; last.Name == chunk.Index.String() {
			last.Holds = chunk.Number
		}
		p.UpTo(foot, "free space", chunk.Nothing)
		p.Add(word, "foot", chunk.Number)
	default:
		name, holds := "payload", chunk.UserBytes
		if state == Record {
			name, holds = "record of a closed segment", chunk.Nothing
		}
		if !h.mem.Footers && state != Mapped { // it borrows the next chunk's prev_foot
			foot += Addr(word)
		}
		if p.UpTo(foot, name, holds); h.mem.Footers {
			p.Add(word, "footer", chunk.Number)
		}
	}
	if state == Mapped {
		p.UpTo(foot+Addr(word), "end of the mapping", chunk.Nothing)
		p.Add(word, "fencepost", chunk.Number)
		p.Add(2*word, "end of the mapping", chunk.Nothing)
	}
	return p.List
}
