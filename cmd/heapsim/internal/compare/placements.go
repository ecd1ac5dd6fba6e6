package compare

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/google/btree"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/spool"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// placements follows where one run puts its blocks.
//
// With another word size or alignment every address differs from the first
// call on, which says nothing. What can still agree is the order of the blocks.
// So a placement is an address, and also the live block directly below it.
type placements struct {
	row      *Row
	log      *spool.Spool  // the baseline writes it
	baseline *bufio.Reader // and the other rows read it
	live     *btree.BTreeG[placed]
	count    uint64
	err      error
}

// placed is a live block, known in every run by the number of its placement.
type placed struct {
	addr   heap.Addr
	number uint64
}

func newPlacements(row *Row, log *spool.Spool) *placements {
	const degree = 16
	live := btree.NewG(degree, func(a, b placed) bool { return a.addr < b.addr })
	return &placements{row: row, log: log, baseline: bufio.NewReader(log.Reader()), live: live}
}

func (p *placements) following() bool { return p.row.Differs == nil && p.err == nil }

func (p *placements) remove(addr heap.Addr) {
	if p.following() {
		p.live.Delete(placed{addr: addr})
	}
}

// see takes a step that allocates. NULL counts as a placement too.
func (p *placements) see(step *machine.Step) {
	if step.Op == machine.Realloc && step.Err == nil {
		p.remove(step.Call.Ptr.Addr())
	}
	results := step.Ptrs
	if len(results) == 0 {
		results = []tracker.Ptr{step.Result.Ptr}
	}
	for _, result := range results {
		if p.following() && !p.agrees(result.Addr(), p.add(result.Addr())) {
			p.row.Differs = placeOf(step)
		}
	}
}

// add returns what lies below a new block: the number of a placement, or 1 for
// nothing. It is 0 for NULL.
func (p *placements) add(addr heap.Addr) (below uint64) {
	p.count++
	if addr == 0 {
		return 0
	}
	below = 1
	p.live.DescendLessOrEqual(placed{addr: addr}, func(b placed) bool {
		below = b.number
		return false
	})
	p.live.ReplaceOrInsert(placed{addr, p.count + 1})
	return below
}

func (p *placements) agrees(addr heap.Addr, below uint64) bool {
	if p.row.Baseline {
		_, p.err = p.log.Write(binary.AppendUvarint(binary.AppendUvarint(nil, uint64(addr)), below))
		return true
	}
	theirAddr, addrErr := binary.ReadUvarint(p.baseline)
	theirBelow, belowErr := binary.ReadUvarint(p.baseline)
	switch p.err = errors.Join(addrErr, belowErr); {
	case errors.Is(p.err, io.EOF): // the baseline never got this far
		p.err = nil
		return false
	case p.row.ByOrder:
		return below == theirBelow
	}
	return uint64(addr) == theirAddr
}
