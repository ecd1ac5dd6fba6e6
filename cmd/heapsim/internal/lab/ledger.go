package lab

import (
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/tracker"
)

// A ledger follows the live blocks through a list of calls.
type ledger struct {
	tracker.Stats
	blocks []entry // by number
}

type entry struct {
	size uint64
	live bool
}

func (l *ledger) block(number int) *entry {
	for len(l.blocks) <= number {
		l.blocks = append(l.blocks, entry{})
	}
	return &l.blocks[number]
}

func (l *ledger) apply(c Call) {
	*replay.CallCount(&l.Stats, c.Op)++
	b := l.block(c.Block)
	if b.live {
		l.ActiveBlocks, l.ActiveBytes = l.ActiveBlocks-1, l.ActiveBytes-b.size
	}
	if *b = (entry{c.Size, !c.frees()}); b.live {
		l.ActiveBlocks, l.ActiveBytes = l.ActiveBlocks+1, l.ActiveBytes+b.size
	}
	l.PeakBlocks, l.PeakBytes = max(l.PeakBlocks, l.ActiveBlocks), max(l.PeakBytes, l.ActiveBytes)
}

func ledgerOf(calls []Call) *ledger {
	l := &ledger{}
	for _, c := range calls {
		l.apply(c)
	}
	return l
}

// need is about the smallest heap that could serve the calls so far.
func (l *ledger) need() uint64 {
	const perBlock = 32
	return l.PeakBytes + perBlock*l.PeakBlocks
}

func statsOf(calls []Call, heapSize uint64) tracker.Stats {
	stats := ledgerOf(calls).Stats
	stats.Footprint, stats.PeakFootprint = heapSize, heapSize
	return stats
}
