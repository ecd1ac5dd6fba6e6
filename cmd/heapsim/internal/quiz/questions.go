package quiz

import (
	"fmt"
	"slices"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/parts"
	"github.com/heapsim/heapsim/heap"
)

// The questions that suit any allocator.

func askAddress(g *generator, _ picture) (string, answer) {
	call := "the call"
	if len(g.narrations) > 1 {
		call = "the last call"
	}
	return "What pointer does " + call + " return?", number(uint64(g.result), g.result.String())
}

// askHead asks after any chunk whose head the call changed. Top is left out,
// since its head is mere subtraction.
func askHead(g *generator, _ picture) (string, answer) {
	changed := slices.DeleteFunc(g.chunks(), func(c heap.ChunkInfo) bool {
		return c.State == chunk.Epilogue || !slices.ContainsFunc(g.events, func(e event.Event) bool {
			write, ok := e.(event.Wrote)
			return ok && write.Chunk == c.Chunk && (write.Field == chunk.Head || write.Field == chunk.BlockHeader) && write.Old != write.New
		})
	})
	if len(changed) > 1 {
		changed = slices.DeleteFunc(changed, func(c heap.ChunkInfo) bool { return c.State == chunk.Top })
	}
	c := changed[g.random.IntN(len(changed))]
	return fmt.Sprintf("Afterwards, what is the %s of the %s at %v?", g.syllabus.headWord, g.noun(), c.Chunk),
		number(uint64(c.Head), fmt.Sprintf("%#x (%s)", uint64(c.Head), parts.Head(g.machine.Heap, c.Head)))
}

func askMerge(g *generator, before picture) (string, answer) {
	whole, name := g.chunkOf(g.argument.addr), g.argument.name
	var merged []string
	for _, r := range before.rows {
		if r.name != name && r.Chunk < whole.Next() && whole.Chunk < r.Next() {
			merged = append(merged, r.name)
		}
	}
	return fmt.Sprintf("Afterwards, %s's old bytes are in one free %s. Which other rows are in it\ntoo, wholly or in part? Name them, or say none.", name, g.noun()),
		names(merged, name, before.rows)
}

// freedChunk names what has come of the latest call's argument.
func (g *generator) freedChunk() string {
	return fmt.Sprintf("the free %s that has %s's old bytes", g.noun(), g.argument.name)
}
