package compare

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/tidwall/btree"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/spool"
	"github.com/heapsim/heapsim/heap"
)

// placements logs where the baseline puts each block, or holds another run
// against that log. An address is logged as its distance from the one before.
//
// With other tags or another word size every address differs from the first call
// on, which says nothing. What can still agree is the order of the live blocks.
type placements struct {
	out    *bufio.Writer
	in     *bufio.Reader
	latest heap.Addr           // in the log
	live   *btree.BTreeG[pair] // only to compare by order
	err    error
}

// pair is where one block lies in this run, and in the baseline.
type pair struct{ ours, theirs heap.Addr }

func logTo(log *spool.Spool) placements { return placements{out: bufio.NewWriterSize(log, 64<<10)} }

func follow(log *spool.Spool, byOrder bool) placements {
	p := placements{in: bufio.NewReader(log.Reader())}
	if byOrder {
		p.live = btree.NewBTreeG(func(a, b pair) bool { return a.ours < b.ours })
	}
	return p
}

func (p *placements) finish() error {
	if p.out != nil {
		return p.out.Flush()
	}
	return p.err
}

// agrees takes a call that allocates or frees. NULL counts as a placement too.
func (p *placements) agrees(call *machine.Call, result *machine.Result) bool {
	if p.live != nil && releases(call, result) {
		p.live.Delete(pair{ours: call.Ptr.Addr()})
	}
	if len(result.Ptrs) == 0 {
		return call.Op == machine.Free || p.place(result.Ptr.Addr())
	}
	for _, ptr := range result.Ptrs {
		if !p.place(ptr.Addr()) {
			return false
		}
	}
	return true
}

// releases reports whether the call has ended the block that it was given.
func releases(call *machine.Call, result *machine.Result) bool {
	return (call.Op == machine.Free || call.Op == machine.Realloc) && result.Err == nil
}

func (p *placements) place(addr heap.Addr) bool {
	if p.out != nil {
		_, _ = p.out.Write(binary.AppendVarint(p.out.AvailableBuffer(), int64(addr-p.latest))) // Flush reports a failure
		p.latest = addr
		return true
	}
	distance, err := binary.ReadVarint(p.in)
	if err != nil {
		if !errors.Is(err, io.EOF) { // which only says that the baseline never got this far
			p.err = err
		}
		return false
	}
	p.latest += heap.Addr(distance)
	if p.live == nil || addr == 0 || p.latest == 0 {
		return addr == p.latest
	}
	return p.insert(pair{addr, p.latest})
}

// insert reports whether a new block lies between the same two in both runs.
func (p *placements) insert(block pair) bool {
	inOrder := true
	p.live.Descend(block, func(below pair) bool {
		inOrder = below.theirs < block.theirs
		return false
	})
	p.live.Ascend(block, func(above pair) bool {
		inOrder = inOrder && block.theirs < above.theirs
		return false
	})
	p.live.Set(block)
	return inOrder
}
