package quiz

import (
	"fmt"
	"slices"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/decision"
)

func dlmallocSyllabus(m *machine.Machine) syllabus {
	h := m.Settings.Heap
	name := fmt.Sprintf("dlmalloc %s, %d bits, alignment %d", h.Version, h.Bits, h.Align)
	if h.Footers {
		name += ", footers"
	}
	return syllabus{
		allocator: name, topics: dlmallocTopics, rules: dlmallocRules(m), listNoun: "bin", headWord: "head word",
		traits: dlmallocTraits, solvable: dlmallocSolvable, hasTop: true,
	}
}

// Level 1 has small bins and top, level 2 adds dv, and level 3 tree bins and realloc.
var dlmallocTopics = []*topic{
	{[]string{"address", "placement"}, "Which address?", askAddress, [Levels]int{}, [Levels][]goal{
		{malloc(fromExactBin), malloc(fromExactBin), malloc(fromTop)},
		{malloc(fromDV), malloc(fromDV), malloc(fromLargerBin | retiresDV), malloc(fromLargerBin), malloc(fromExactBin)},
		{malloc(fromTree | examinesSeveral).not(smallRequest), malloc(fromTree | smallRequest), malloc(prefersDV), realloc(moves).not(fromTop), realloc(moves), realloc(grows)},
	}},
	{[]string{"bin"}, "Which bin?", askBin, [Levels]int{}, [Levels][]goal{
		{free(toSmallBin).not(merges), free(toSmallBin | mergesBack), free(toSmallBin | mergesAhead), free(toSmallBin | merges), free(mergesTop)},
		{free(mergesDV), free(toSmallBin | merges), malloc(retiresDV), malloc(retiresDV), malloc(fromLargerBin | splits).not(retiresDV), free(mergesDV | mergesTop)},
		{free(toTreeBin).not(merges), free(toTreeBin | merges), malloc(fromTree | splits).not(smallRequest), realloc(shrinks), realloc(moves | toTreeBin)},
	}},
	{[]string{"head", "header"}, "What head word?", askHead, [Levels]int{}, [Levels][]goal{
		{malloc(fromTop), malloc(fromExactBin), free(toSmallBin).not(merges), free(toSmallBin | mergesBack), free(toSmallBin | mergesAhead)},
		{malloc(fromDV | splits), malloc(fromDV).not(splits), malloc(fromLargerBin | splits), free(mergesDV)},
		{malloc(fromTree | splits), free(toTreeBin | merges), realloc(shrinks), realloc(grows), realloc(moves)},
	}},
	{[]string{"merge", "coalesce"}, "What merges?", askMerge, [Levels]int{1, 1, 1}, [Levels][]goal{
		{free(0).not(merges), free(mergesBack).not(mergesAhead), free(mergesAhead).not(mergesBack), free(merges), free(merges | mergesTop)},
		{free(mergesDV), free(mergesDV | merges), free(mergesDV | mergesTop), free(merges)},
		{free(toTreeBin | merges), realloc(moves | mergesBack), realloc(moves | mergesAhead), realloc(moves | merges)},
	}},
}

func dlmallocRules(m *machine.Machine) []rule {
	layout, lists := m.Heap.Layout(), m.Heap.Describe().Lists
	var numbers, starts string
	for i, tree := range lists[slices.IndexFunc(lists, isTree):][:11] { // as many as an exercise can reach
		numbers, starts = numbers+fmt.Sprintf("%5d", i), starts+fmt.Sprintf("%5d", tree.MinSize)
	}
	growsInto := "top, if that is next and has room"
	if m.Settings.Heap.Version == heap.V286 {
		growsInto = "the next chunk, if that is free and has room"
	}
	return []rule{
		{1, fmt.Sprintf(`Chunks   n bytes need a chunk of n + %d, rounded up to a multiple of %d, and at
         least %d. A pointer is its chunk's address + %d. A head word is the
         size, + 2 if the chunk is live (CINUSE), + 1 unless the one before is
         free (PINUSE). The first chunk has PINUSE.`, layout.Overhead, layout.Align, layout.MinSize, 2*layout.Word)},
		{1, `Bins     A free chunk below 256 bytes is in small bin size / 8. Chunks enter
         and leave a small bin at the front. top is in no bin.`},
		{2, `         Nor is dv, the designated victim.`},
		{3, "         Tree bin    " + numbers + "\n         starts at   " + starts},

		{1, `malloc   A chunk below 256 bytes comes from the first of these that has room:
           - its own small bin, then the one for 8 bytes more, taken whole`},
		{2, `           - dv; the rest stays dv
           - the smallest binned chunk; a rest becomes dv, the old dv is binned`},
		{1, `           - top`},
		{3, `         A larger one comes from the smallest that has room among the binned
         chunks and dv (dv on a tie), else from top. The rest of dv stays dv,
         and that of a binned chunk is binned.`},
		{2, fmt.Sprintf(`         It is cut from the low end. A rest below %d bytes is not cut off.`, layout.MinSize)},

		{1, `free     The chunk merges with the free chunks on both sides. If top is one of
         them the result is top. Otherwise it is binned.`},
		{2, `         But if dv is one of them, and top is not, the result is dv.`},

		{3, fmt.Sprintf(`realloc  A chunk that is big enough stays, and a tail of %d or more is freed.
         Otherwise it grows into %s.
         Otherwise it moves: first the malloc, and then the free.`, layout.MinSize, growsInto)},
	}
}

func isTree(list heap.List) bool { return list.FirstBit != 0 }

// isLarge reports whether a free chunk of this size belongs in a tree bin.
func (g *generator) isLarge(size uint64) bool {
	d := g.machine.Heap.Describe()
	return isTree(d.Lists[d.ListFor(size)])
}

// dlmallocSolvable also rules out two large free chunks of one size, since the
// rules do not say which of them a trie gives.
func dlmallocSolvable(g *generator) bool {
	var large []uint64
	for _, c := range g.chunks() {
		if c.State == chunk.DV && g.level < 2 {
			return false
		} else if c.State == chunk.Binned && g.isLarge(c.Size) {
			if g.level < 3 || slices.Contains(large, c.Size) {
				return false
			}
			large = append(large, c.Size)
		}
	}
	return true
}

var (
	sourceTraits = map[decision.Source]traits{
		decision.FromExactBin: fromExactBin, decision.FromLargerBin: fromLargerBin, decision.FromTree: fromTree,
		decision.FromDV: fromDV, decision.FromTop: fromTop,
	}
	neighbourTraits = map[chunk.State]traits{chunk.DV: mergesDV, chunk.Top: mergesTop}
	planTraits      = map[decision.Plan]traits{
		decision.Shrink: shrinks, decision.Grow: grows, decision.MoveBlocked: moves, decision.MoveTooSmall: moves, decision.MoveOnlyTop: moves,
	}
)

func dlmallocTraits(g *generator) traits {
	all, freeing := when(g.examined > 1, examinesSeveral), false
	for _, e := range g.events {
		switch e := e.(type) {
		case event.Requested:
			all |= when(!g.isLarge(e.Need), smallRequest)
		case event.Split:
			all |= splits
		case event.Listed:
			all |= when(g.isLarge(e.Size), toTreeBin) | when(!g.isLarge(e.Size), toSmallBin)
		case event.Freeing, decision.GivingBack:
			freeing = true
		case decision.Chose:
			all |= sourceTraits[e.Source]
		case decision.PreferredDV:
			all |= when(e.Rival.Size != 0, prefersDV)
		case decision.RetiredDV:
			all |= retiresDV
		case decision.FoundPrevious:
			all |= mergesBack | neighbourTraits[e.State]
		case decision.FoundNext:
			all |= when(freeing && e.State.IsFree(), mergesAhead|neighbourTraits[e.State])
		case decision.Planned:
			all |= planTraits[e.Plan]
		}
	}
	return all
}

// askBin asks after the most telling of the free chunks that the call made.
func askBin(g *generator, _ picture) (string, answer) {
	var rest chunk.Chunk
	for _, e := range g.events {
		switch e := e.(type) {
		case event.Marked:
			if e.State.IsFree() {
				rest = e.Chunk
			}
		case decision.RetiredDV:
			if g.argument.name == "" {
				return g.askPlace("the chunk that was dv", g.chunkAt(e.Chunk))
			}
		case decision.GivingBack:
			return g.askPlace("the free chunk that has the end of "+g.argument.name+"'s old chunk", g.chunkAt(e.Chunk))
		}
	}
	if g.argument.name == "" {
		return g.askPlace("what is left of the chunk that malloc cuts from", g.chunkAt(rest))
	}
	return g.askPlace(g.freedChunk(), g.chunkOf(g.argument.addr))
}

func (g *generator) askPlace(what string, c heap.ChunkInfo) (string, answer) {
	where := c.State.String()
	if d := g.machine.Heap.Describe(); c.State == chunk.Binned {
		where = d.Lists[d.ListFor(c.Size)].Name
	}
	return "Afterwards, where is " + what + "?\nName its bin, or say dv or top.", place(where, c.Size)
}
