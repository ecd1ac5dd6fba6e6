package draw

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// Role is what some bytes are for at present.
type Role struct {
	Kind       Kind
	Start, End heap.Addr  // the bytes that share it
	Chunk      chunk.Span // the chunk that they serve, if any
	Name       string     // such as "head of a" or "fd of 0x10018"
	Meaning    string     // of what they hold, such as "24 | PINUSE"; may be empty
	// InNextChunk is set for a live chunk's last word, which lies where the
	// next chunk's prev_foot would be.
	InNextChunk bool
}

// Kind is a class of roles.
type Kind string

// The kinds of role.
const (
	Tag      Kind = "tag"  // a head, a foot, a footer or a fencepost
	Link     Kind = "link" // what a bin keeps in a free chunk
	Payload  Kind = "payload"
	Guard    Kind = "guard"
	Unused   Kind = "unused"   // padding, or the inside of a free chunk
	Unmapped Kind = "unmapped" // not handed out by the system
)

// Links returns the words that a bin keeps in a free chunk of this size.
func Links(size uint64) []chunk.Field {
	if size < bins.MinTreeSize {
		return []chunk.Field{chunk.Fd, chunk.Bk}
	}
	return []chunk.Field{chunk.Fd, chunk.Bk, chunk.Left, chunk.Right, chunk.Parent, chunk.Index}
}

// RoleOf returns the role of the byte at a.
func (s *Survey) RoleOf(a heap.Addr) Role {
	if owner, ok := s.ownerOf(a); ok {
		roles := s.partsOf(owner)
		return roles[slices.IndexFunc(roles, func(role Role) bool { return a < role.End })]
	}
	role, above := Role{Kind: Unmapped, End: math.MaxUint64, Name: "not mapped"}, s.areaFrom(a)
	if above > 0 {
		role.Start = s.areas[above-1].end
	}
	if above < len(s.areas) {
		role.End = s.areas[above].base
	}
	return role
}

// areaFrom returns the index of the area that a is in, or else of the next.
func (s *Survey) areaFrom(a heap.Addr) int {
	return sort.Search(len(s.areas), func(i int) bool { return s.areas[i].end > a })
}

// ownerOf returns the index of the piece that the byte at a serves. A piece's
// own bytes start at its head, so that may be the piece before.
func (s *Survey) ownerOf(a heap.Addr) (index int, mapped bool) {
	if i := s.areaFrom(a); i == len(s.areas) || a < s.areas[i].base {
		return 0, false
	}
	return sort.Search(len(s.pieces), func(i int) bool { return s.endOf(s.pieces[i]) > a }), true
}

// endOf returns the address after the last byte that p has a use for.
func (s *Survey) endOf(p piece) heap.Addr {
	if p.state == heap.Mapped {
		return s.areas[p.area].end
	}
	return min(heap.Addr(p.Next().Plus(s.layout.Word)), s.areas[p.area].end)
}

// parts lays roles end to end.
type parts struct {
	*Survey
	piece
	name    string
	at, end heap.Addr
	roles   []Role
}

// upTo gives a role to the bytes from the last role's end up to end, if any.
func (p *parts) upTo(end heap.Addr, kind Kind, name, meaning string) {
	if end = min(end, p.end); end > p.at {
		p.roles = append(p.roles, Role{Kind: kind, Start: p.at, End: end, Chunk: p.Span, Name: name, Meaning: meaning})
		p.at = end
	}
}

func (p *parts) word(kind Kind, name, meaning string) {
	p.upTo(p.at+heap.Addr(p.layout.Word), kind, name, meaning)
}

// partsOf divides the bytes of one piece by their roles.
func (s *Survey) partsOf(index int) []Role {
	piece := s.pieces[index]
	p := parts{Survey: s, piece: piece, at: s.layout.FieldAddr(piece.Chunk, chunk.Head), end: s.endOf(piece)}
	if p.name = cmp.Or(s.nameOf(piece), piece.Chunk.String()); p.state == heap.Top || p.state == heap.DV {
		p.name = p.state.String()
	}
	if index == 0 || s.pieces[index-1].area != piece.area {
		p.at = s.areas[piece.area].base
		p.startOfArea()
	}
	foot := heap.Addr(p.Next())
	switch p.state {
	case reserve:
		p.word(Tag, "head after top", "the size of the reserve")
		p.upTo(p.end, Unused, "reserve after top", "")
	case heap.Fenceposts:
		p.upTo(p.end, Tag, "fencepost", "")
	case heap.Binned, heap.DV, heap.Top:
		p.word(Tag, "head of "+p.name, HeadMeaning(p.head))
		p.free(foot)
	case heap.Mapped:
		p.word(Tag, "head of "+p.name, HeadMeaning(p.head))
		p.live(foot)
		p.footer()
		p.word(Tag, "fencepost", "")
		p.upTo(p.end, Unused, "end of the mapping", "")
	default:
		p.word(Tag, "head of "+p.name, HeadMeaning(p.head))
		p.live(foot)
		p.footer()
	}
	return p.roles
}

func (p *parts) startOfArea() {
	if p.state == foreign {
		p.upTo(p.end, Unused, "memory from someone else's sbrk", "")
		return
	}
	p.upTo(heap.Addr(p.Chunk), Unused, "gap for alignment", "")
	if p.state == heap.Mapped {
		prevFoot, _ := p.machine.Dlmalloc.Word(p.Chunk, chunk.PrevFoot)
		p.word(Tag, "prev_foot of "+p.name, OffsetMeaning(prevFoot))
	} else {
		p.word(Unused, "prev_foot of "+p.name, "unused, as nothing is before it")
	}
}

func (p *parts) free(foot heap.Addr) {
	for _, field := range Links(p.Size) {
		if value, _ := p.machine.Dlmalloc.Word(p.Chunk, field); p.state == heap.Binned {
			p.word(Link, fmt.Sprintf("%v of %s", field, p.name), p.linkValue(field, value))
		}
	}
	if p.state == heap.Top { // which has no foot
		p.upTo(p.end, Unused, "free space of top", "")
		return
	}
	size, _ := p.machine.Dlmalloc.Word(p.Next(), chunk.PrevFoot)
	p.upTo(foot, Unused, "free space of "+p.name, "")
	p.word(Tag, "foot of "+p.name, fmt.Sprintf("%d, in the next prev_foot", size))
}

func (p *parts) linkValue(field chunk.Field, value uint64) string {
	if field == chunk.Index {
		return fmt.Sprint("tree bin ", value)
	}
	return cmp.Or(LinkMeaning(p.Chunk, field, chunk.Chunk(value)), chunk.Chunk(value).String())
}

// live gives roles to the inside of a live chunk, up to end.
func (p *parts) live(end heap.Addr) {
	block, tracked := p.blockIn(p.piece)
	held, isHeld := p.held[p.layout.Payload(p.Chunk)]
	switch blockEnd := block.Addr + heap.Addr(block.Size); {
	case tracked:
		p.upTo(min(end, blockEnd), Payload, "payload of "+p.name, "")
		p.upTo(min(end, blockEnd+heap.Addr(p.machine.Tracker.Guard())), Guard, "guard of "+p.name, "")
		p.upTo(end, Unused, "padding of "+p.name, "")
	case isHeld:
		p.upTo(end, Unused, "quarantined payload of "+nameOf(held), "")
	case p.state == heap.Record:
		p.upTo(end, Unused, "record of a closed segment", "")
	case p.state == unknown:
		p.upTo(end, Unused, "unknown, after a damaged head", "")
	default:
		p.upTo(end, Payload, "payload of "+p.name, "")
	}
}

// footer gives a role to the word after a live chunk. Without footers the
// chunk borrows it, unless it is a direct mapping.
func (p *parts) footer() {
	switch first := len(p.roles); {
	case p.layout.Footers:
		p.word(Tag, "footer of "+p.name, "")
	case p.state == heap.Mapped:
		p.word(Unused, "end of the mapping", "")
	default:
		p.live(p.end)
		for i := first; i < len(p.roles); i++ {
			p.roles[i].InNextChunk = true
		}
	}
}
