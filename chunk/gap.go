package chunk

// Gap is the middle of an arena, between the break and the mappings, where a
// [Sparse] host has put no memory. [Memory] treats it as outside the arena.
type Gap struct {
	Start, End Addr
	Omitted    uint64 // bytes that the arena's slice leaves out: 0, or the whole gap
}

// SetGap says where the gap now is.
func (m *Memory) SetGap(gap Gap) {
	m.gap, m.limit = gap, Chunk(uint64(len(m.bytes))+gap.Omitted-m.fieldBytes()+1)
}

// offset returns where in the arena's slice c is.
func (g *Gap) offset(c Chunk) Chunk {
	if Addr(c) >= g.End {
		return c - Chunk(g.Omitted)
	}
	return c
}

// limitNear returns the limit for chunks on c's side of the gap.
func (m *Memory) limitNear(c Chunk) Chunk {
	if Addr(c) < m.gap.End {
		return Chunk(uint64(m.gap.Start) - m.fieldBytes() + 1)
	}
	return m.limit
}

func (m *Memory) fieldBytes() uint64 { return uint64(Index+1) * m.Word }
