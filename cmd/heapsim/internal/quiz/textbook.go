package quiz

import (
	"fmt"
	"slices"

	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/textbook"
)

func textbookSyllabus(m *machine.Machine) syllabus {
	o := m.Settings.Textbook
	hasFooters := o.Tags != textbook.HeaderOnly
	unsuited := map[string]bool{"footer": !hasFooters, "case": !hasFooters || o.NoCoalescing, "merge": o.NoCoalescing, "list": o.List == textbook.Implicit}
	// Under a large alignment, a size class may have no block that is too small to take.
	impossible := when(!hasFooters, mergesBack) | when(o.NoCoalescing, merges) | when(o.List == textbook.Segregated, examinesSeveral)
	var topics []*topic
	for _, t := range textbookTopics {
		if suited := *t; !unsuited[t.names[0]] {
			for i, goals := range t.goals {
				suited.goals[i] = slices.DeleteFunc(slices.Clone(goals), func(g goal) bool { return g.with&impossible != 0 })
			}
			topics = append(topics, &suited)
		}
	}
	name := fmt.Sprintf("%v, %d bits, alignment %d", o, o.Bits, o.Align)
	if o.Grow != textbook.DefaultGrow {
		name += fmt.Sprint(", growing by ", o.Grow)
	}
	return syllabus{
		allocator: name, topics: topics, rules: textbookRules(m), listNoun: "list", headWord: "header",
		traits: textbookTraits, solvable: func(*generator) bool { return true },
	}
}

var (
	fourCases    = []goal{free(0).not(merges), free(mergesAhead).not(mergesBack), free(mergesBack).not(mergesAhead), free(merges)}
	reallocCases = []goal{realloc(0).not(merges | growsHeap), realloc(mergesAhead).not(growsHeap), realloc(mergesBack).not(growsHeap), realloc(merges).not(growsHeap)}
	placements   = []goal{malloc(severalFit), malloc(splits).not(growsHeap), malloc(0).not(splits | growsHeap)}
	listings     = []goal{free(hasSuccessor).not(merges), free(hasSuccessor | mergesAhead), free(hasSuccessor | mergesBack)}
	twoCalls     = [Levels]int{0, 1, 1}
)

// Level 1 has one call. Level 2 has two, and the heap may grow. Level 3 adds realloc.
var textbookTopics = []*topic{
	{[]string{"address", "placement"}, "Which address?", askAddress, twoCalls, [Levels][]goal{
		{malloc(severalFit), malloc(severalFit | examinesSeveral)},
		{malloc(severalFit), malloc(severalFit | examinesSeveral), malloc(growsHeap).not(mergesBack), malloc(growsHeap | mergesBack)},
		{realloc(severalFit), realloc(severalFit | examinesSeveral), realloc(growsHeap), malloc(severalFit)},
	}},
	{[]string{"header", "head"}, "What header?", askHead, twoCalls, [Levels][]goal{
		slices.Concat(placements, fourCases),
		slices.Concat(placements, fourCases, []goal{malloc(growsHeap)}),
		reallocCases,
	}},
	{[]string{"case"}, "Which case of coalescing?", askCase, twoCalls, [Levels][]goal{fourCases, fourCases, reallocCases}},
	{[]string{"footer"}, "Where is the footer?", askFooter, twoCalls, [Levels][]goal{fourCases, fourCases, reallocCases}},
	{[]string{"fragmentation"}, "How much internal fragmentation?", askFragmentation, twoCalls, [Levels][]goal{
		placements, placements, {realloc(severalFit), realloc(0).not(splits)},
	}},
	{[]string{"merge", "coalesce"}, "What is coalesced?", askMerge, [Levels]int{1, 1, 1}, [Levels][]goal{fourCases, fourCases, reallocCases}},
	{[]string{"list"}, "What follows in the free list?", askSuccessor, twoCalls, [Levels][]goal{
		listings, append(slices.Clone(listings), free(0)), {realloc(hasSuccessor).not(merges), realloc(hasSuccessor | mergesAhead), realloc(0)},
	}},
}

func textbookRules(m *machine.Machine) (rules []rule) {
	o, layout := m.Settings.Textbook, m.Heap.Layout()
	add := func(level int, format string, args ...any) {
		rules = append(rules, rule{level, fmt.Sprintf(format, args...)})
	}
	add(1, `Blocks   n bytes need a block of n + %d, rounded up to a multiple of %d, and at
         least %d. A block starts with a header of %d bytes, and its pointer is
         its address + %[4]d. A header is the size, + 1 if the block is allocated.`, layout.Overhead, layout.Align, layout.MinSize, layout.Word)
	add(1, "         %s", map[textbook.Tags]string{
		textbook.Both:       "The last word of every block is its footer, a copy of its header.",
		textbook.HeaderOnly: "There are no footers.",
		textbook.FreeFooter: "Add 2 if the block before it is allocated, as the prologue is. The last\n         word of a free block is its footer, a copy of its header.",
	}[o.Tags])

	search := "Search all blocks, in address order."
	switch o.List {
	case textbook.Explicit:
		add(1, "List     All free blocks are in one list.")
		search = "Search the free list, from its front."
	case textbook.Segregated:
		add(1, "Lists    Each size class has a list of free blocks: 8 to 15 bytes, 16 to 31,\n         32 to 63, and so on.")
		search = "Search the list of the size that is needed, from its front, and then\n         each larger one, until a list has a block that fits."
	}
	switch o.Order {
	case textbook.LIFO:
		add(1, "         A block that is freed, coalesced or split off enters at the front.")
	case textbook.ByAddress:
		add(1, "         A list is kept in address order.")
	}

	add(1, "malloc   %s\n         %s", search, map[textbook.Fit]string{
		textbook.FirstFit: "First fit: take the first free block that is big enough.",
		textbook.NextFit:  "Next fit: take the first free block that is big enough. If the\n         exercise names a block to start at, search its list from there, and\n         wrap round.",
		textbook.BestFit:  "Best fit: take the smallest that is big enough; on a tie, the first.",
		textbook.WorstFit: "Worst fit: take the largest, if big enough; on a tie, the first.",
	}[o.Fit])
	add(1, "         Allocate at its start. Split it if %d bytes or more would remain.\n         The remainder is free, and is not coalesced.", layout.MinSize)
	add(2, `         If nothing fits, the heap grows by the size needed, or by %d if that
         is more, rounded up to a multiple of %d. The new block starts at the
         old epilogue and is treated as just freed. The result is then used.`, o.Grow, max(layout.Align, 8))

	switch {
	case o.NoCoalescing:
		add(1, "free     The block becomes free, and is never coalesced.")
	case o.Tags == textbook.HeaderOnly:
		add(1, "free     The block is coalesced with all the free blocks that directly follow\n         it. With no footers, it cannot find the block before.")
	default:
		add(1, `free     The block is coalesced with its free neighbours. The cases are:
           1. neither is free               3. only the previous block is free
           2. only the next block is free   4. both are free`)
	}
	add(3, "realloc  It always moves: first the malloc, and then the free.")
	return rules
}

func textbookTraits(g *generator) (all traits) {
	for _, e := range g.events {
		switch e := e.(type) {
		case event.Requested:
			fitting := slices.DeleteFunc(slices.Clone(g.before), func(c heap.ChunkInfo) bool { return !c.State.IsFree() || c.Size < e.Need })
			all |= when(len(fitting) > 1, severalFit)
		case event.Split:
			all |= splits
		case textbook.Growing:
			all |= growsHeap
		case textbook.Coalescing:
			all |= when(e.Before.Size != 0, mergesBack) | when(e.After.Size != 0, mergesAhead)
		}
	}
	return all | when(g.examined > 1, examinesSeveral) | when(lastEvent[textbook.Linked](g).After != 0, hasSuccessor)
}

// lastEvent returns the latest call's last event of a type, or a zero one.
func lastEvent[E event.Event](g *generator) (last E) {
	for _, e := range g.events {
		if e, ok := e.(E); ok {
			last = e
		}
	}
	return last
}

// searchStart returns a line that says where next fit started, or "". The
// picture cannot show that, since it follows from earlier calls.
func (g *generator) searchStart() string {
	for _, e := range g.events {
		if e, ok := e.(textbook.Searching); ok && e.From != 0 {
			return fmt.Sprintf("Next fit starts at the block at %v.\n", e.From)
		}
	}
	return ""
}

func askCase(g *generator, _ picture) (string, answer) {
	return fmt.Sprintf("Which of the four cases applies when %s is freed?", g.argument.name), coalescingCase(lastEvent[textbook.Coalescing](g).Case())
}

func askFooter(g *generator, _ picture) (string, answer) {
	whole := g.chunkOf(g.argument.addr)
	parts := g.machine.Heap.Parts(whole.Span, whole.State)
	footer := parts[len(parts)-1].Start
	return fmt.Sprintf("Afterwards, take %s.\nAt what address is its footer?", g.freedChunk()), number(uint64(footer), footer.String())
}

func askFragmentation(g *generator, _ picture) (string, answer) {
	size := g.chunkOf(g.result).Size
	return fmt.Sprintf("How many bytes of %s's block, tags included, are not among those asked for?", g.nameAt(g.result)),
		count(size-g.size, fmt.Sprintf("%d (%d - %d)", size-g.size, size, g.size))
}

func askSuccessor(g *generator, before picture) (string, answer) {
	next := lastEvent[textbook.Linked](g).After
	return fmt.Sprintf("Afterwards, take %s.\nWhich block follows it in its list? Give that block's address, or 0 for none.", g.freedChunk()),
		address(next, before.rows)
}
