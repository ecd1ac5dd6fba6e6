package quiz

import (
	"fmt"
	"io"
	"strings"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// writeRules writes all that it takes to solve exercises up to a level.
func writeRules(w io.Writer, options heap.Options, level int) {
	layout := chunk.NewLayout(options.Bits, uint64(options.Align), options.Footers)
	from := func(least int, format string, args ...any) {
		if level >= least {
			fmt.Fprintf(w, format+"\n", args...)
		}
	}
	from(1, `Chunks   n bytes need a chunk of n + %d, rounded up to a multiple of %d, and at
         least %d. A pointer is its chunk's address + %d. A head word is the
         size, + 2 if the chunk is live (CINUSE), + 1 unless the one before is
         free (PINUSE). The first chunk has PINUSE.`, layout.Overhead, layout.Align, layout.MinSize, 2*layout.Word)
	from(1, `Bins     A free chunk below 256 bytes is in small bin size / 8. Chunks enter
         and leave a small bin at the front. top is in no bin.`)
	from(2, `         Nor is dv, the designated victim.`)
	from(3, "         Tree bin    %s\n         starts at   %s", treeBins(bins.Bin.Index), treeBins(bins.Bin.MinSize))

	from(1, `malloc   A chunk below 256 bytes comes from the first of these that has room:
           - its own small bin, then the one for 8 bytes more, taken whole`)
	from(2, `           - dv; the rest stays dv
           - the smallest binned chunk; a rest becomes dv, the old dv is binned`)
	from(1, `           - top`)
	from(3, `         A larger one comes from the smallest that has room among the binned
         chunks and dv (dv on a tie), else from top. The rest of dv stays dv,
         and that of a binned chunk is binned.`)
	from(2, `         It is cut from the low end. A rest below %d bytes is not cut off.`, layout.MinSize)

	from(1, `free     The chunk merges with the free chunks on both sides. If top is one of
         them the result is top. Otherwise it is binned.`)
	from(2, `         But if dv is one of them, and top is not, the result is dv.`)

	into := "top, if that is next and has room"
	if options.Version == heap.V286 {
		into = "the next chunk, if that is free and has room"
	}
	from(3, `realloc  A chunk that is big enough stays, and a tail of %d or more is freed.
         Otherwise it grows into %s.
         Otherwise it moves: first the malloc, and then the free.`, layout.MinSize, into)
}

// treeBins returns a row of a table, for as many bins as an exercise can reach.
func treeBins[N int | uint64](cell func(bins.Bin) N) string {
	var row strings.Builder
	for bin := range bins.Bin(11) {
		fmt.Fprintf(&row, "%5d", cell(bins.FirstTree+bin))
	}
	return row.String()
}
