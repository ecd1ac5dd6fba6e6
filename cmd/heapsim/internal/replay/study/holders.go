package study

import (
	"cmp"
	"maps"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/tracker"
)

// A holder is the live blocks of one site. In a trace with no sites it is those of
// one size, which is the best clue to which come from the same line.
type holder struct {
	site          tracker.Site
	size          uint64
	blocks, bytes uint64
}

// How many holders are kept, and shown without --all.
const (
	holdersKept  = 20
	holdersShown = 5
)

// holdersOf returns those that hold most, the largest first.
func holdersOf(player *replay.Player, bySite bool) []holder {
	type sum struct{ key, blocks, bytes uint64 }
	sums := map[uint64]*sum{}
	var s *sum // the last block's, which is often the next one's
	for b := range player.Live() {
		key := b.Size
		if bySite {
			key = uint64(b.Site)
		}
		if s == nil || s.key != key {
			if s = sums[key]; s == nil {
				s = &sum{key: key}
				sums[key] = s
			}
		}
		s.blocks, s.bytes = s.blocks+1, s.bytes+b.Size
	}
	sorted := slices.SortedFunc(maps.Values(sums), func(a, b *sum) int { return cmp.Or(cmp.Compare(b.bytes, a.bytes), cmp.Compare(a.key, b.key)) })
	holders := make([]holder, min(len(sorted), holdersKept))
	for i := range holders {
		h, s := &holders[i], sorted[i]
		if h.blocks, h.bytes = s.blocks, s.bytes; bySite {
			h.site = player.Machine.Tracker.Frames(tracker.SiteID(s.key))
		} else {
			h.size = s.key
		}
	}
	return holders
}

// writeHolders lists who holds most of so many bytes.
func (p printer) writeHolders(holders []holder, total uint64) {
	if !p.All {
		holders = holders[:min(len(holders), holdersShown)]
	}
	rest := total
	for _, h := range holders {
		rest -= h.bytes
		amount := words.Count(h.bytes, "byte") + " in " + words.Count(h.blocks, "block")
		if h.site == nil {
			p.line("  %6s  %s of %s", Percent(share(h.bytes, total)), amount, words.Comma(h.size))
			continue
		}
		p.line("  %6s  %s, from %v", Percent(share(h.bytes, total)), amount, h.site.Top())
		for _, caller := range h.site[1:] {
			p.line("            called from %v", caller)
		}
	}
	if rest > 0 {
		p.line("  %6s  %s in other blocks", Percent(share(rest, total)), words.Count(rest, "byte"))
	}
}
