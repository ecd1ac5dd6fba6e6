package draw

import (
	"fmt"
	"strings"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/parts"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// deepestShown keeps the branches of a trie within 80 columns.
const deepestShown = 8

// node is one line of a trie.
type node struct {
	chunk.Span
	path   string
	ring   chain
	below  int // chunks under it that are not drawn
	broken bool
}

// trie draws a tree bin, with each node's size in binary and a bracket round
// the bits that its path has tested:
//
//	616 = 1001101000  0x10000
//	|-0- 520 = 10[0]0001000  0x10280
//	`-1- 712 = 10[1]1001000  0x10498
func (b *binPicture) trie(bin, limit int) {
	nodes := b.nodes(bin, b.depthFor(bin, limit))
	if len(nodes) == 0 {
		return
	}
	firstBit := b.Lists[bin].FirstBit
	_, number := parts.BitOf(b.Description, bin)
	b.add(unpainted, "  bin %d, sizes %s; the first step tests bit %d", number, parts.Sizes(b.Description, bin), firstBit)
	drawn := map[string]bool{}
	for _, n := range nodes {
		drawn[n.path] = true
	}
	for _, n := range nodes {
		lead := "    " + branches(n.path, drawn)
		if n.Size == 0 && n.broken {
			b.flow(b.style.Bad, lead, "! broken link")
			continue
		}
		text := fmt.Sprintf("%d = %s  %s", n.Size, binary(n.Size, firstBit, len(n.path)), b.label(n.Span))
		for _, mate := range n.ring.labels(b.label) {
			text += " <-> " + mate
		}
		if n.below > 0 {
			text += fmt.Sprintf(", and %s below", words.Comma(n.below))
		}
		if n.broken {
			b.flow(b.style.Bad, lead, text+" ! broken link")
		} else {
			b.flow(unpainted, lead, text)
		}
	}
}

// depthFor returns how deep a trie can be drawn with no more than limit nodes.
func (b *binPicture) depthFor(bin, limit int) (depth int) {
	var atDepth [deepestShown + 1]int
	for entry, fault := range b.machine.Heap.Entries(bin) {
		if fault == nil && !entry.Mate && len(entry.Path) <= deepestShown {
			atDepth[len(entry.Path)]++
		}
	}
	for total := atDepth[0]; depth < deepestShown && total+atDepth[depth+1] <= limit; total += atDepth[depth] {
		depth++
	}
	return depth
}

// nodes returns the nodes down to a depth. Whatever lies deeper comes right
// after its ancestor in the walk, and is counted there.
func (b *binPicture) nodes(bin, depth int) (nodes []*node) {
	const matesShown = 3
	for entry, fault := range b.machine.Heap.Entries(bin) {
		if !entry.Mate && len(entry.Path) <= depth {
			nodes = append(nodes, &node{Span: entry.Span, path: entry.Path, broken: fault != nil})
			continue
		}
		switch last := nodes[len(nodes)-1]; {
		case fault != nil:
			last.broken = true
		case len(entry.Path) > depth:
			last.below++
		default:
			last.ring.add(entry.Span, min(depth, matesShown))
		}
	}
	return nodes
}

// branches returns the lines that lead to the node at path.
func branches(path string, drawn map[string]bool) string {
	var lead strings.Builder
	for i, step := range path {
		rightFollows := step == 'L' && drawn[path[:i]+"R"]
		switch isLast := i == len(path)-1; {
		case isLast && rightFollows:
			lead.WriteString("|-0- ")
		case isLast && step == 'L':
			lead.WriteString("`-0- ")
		case isLast:
			lead.WriteString("`-1- ")
		case rightFollows:
			lead.WriteString("|    ")
		default:
			lead.WriteString("     ")
		}
	}
	return lead.String()
}

// binary writes size with a bracket round the tested bits, from firstBit down.
func binary(size uint64, firstBit, tested int) string {
	digits := fmt.Sprintf("%b", size)
	start := len(digits) - 1 - firstBit
	if tested == 0 || start < 0 || start+tested > len(digits) {
		return digits
	}
	return digits[:start] + "[" + digits[start:start+tested] + "]" + digits[start+tested:]
}
