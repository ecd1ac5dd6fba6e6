package heap_test

import (
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap"
)

// TestVectors replays recordings of the real dlmalloc; testdata/vectors has
// their format. Any file added there is tried.
func TestVectors(t *testing.T) {
	files, err := filepath.Glob("testdata/vectors/*/*.txt*")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			lines := readLines(t, file)
			replayVector(t, lines, nil)
			replayVector(t, lines, func(event.Event) {}) // which runs the copy for chunk.General
		})
	}
}

func replayVector(t *testing.T, lines []string, observer event.Observer) {
	h := newHeap(t, parseSettings(t, lines[0]))
	h.Observe(observer)
	for i := 1; i < len(lines); i++ {
		switch line := lines[i]; {
		case strings.HasPrefix(line, "#"):
		case strings.HasPrefix(line, "state "):
			end := i + 1
			for end < len(lines) && isPictureLine(lines[end]) {
				end++
			}
			require.Equal(t, mappingsSorted(lines[i:end]), mappingsSorted(picture(t, h)), "line %d", i+1)
			require.Empty(t, h.Check(), "line %d", i+1)
			i = end - 1
		default:
			call, want, _ := strings.Cut(line, " = ")
			if got := perform(t, h, strings.Fields(call)); got != want {
				t.Fatalf("line %d: %s = %s, want %s", i+1, call, got, want)
			}
		}
	}
}

func readLines(t *testing.T, name string) []string {
	file, err := os.Open(name)
	require.NoError(t, err)
	defer file.Close()
	var r io.Reader = file
	if strings.HasSuffix(name, ".gz") {
		r, err = gzip.NewReader(file)
		require.NoError(t, err)
	}
	text, err := io.ReadAll(r)
	require.NoError(t, err)
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

func parseSettings(t *testing.T, line string) (o heap.Options) {
	var footers int
	_, err := fmt.Sscanf(line, "heap dlmalloc=%s bits=%d align=%d footers=%d arena=%d",
		&o.Version, &o.Bits, &o.Align, &footers, &o.Arena)
	require.NoError(t, err)
	o.Footers = footers == 1
	return o
}

func isPictureLine(line string) bool {
	word, _, _ := strings.Cut(line, " ")
	return slices.Contains([]string{"mallinfo", "segment", "chunk", "small", "tree", "mapped"}, word)
}

// mappingsSorted orders the "mapped" lines that end a picture.
func mappingsSorted(lines []string) []string {
	if i := slices.IndexFunc(lines, func(l string) bool { return strings.HasPrefix(l, "mapped") }); i >= 0 {
		slices.Sort(lines[i:])
	}
	return lines
}

// perform makes one call of a vector, and returns its results as the vector has them.
func perform(t *testing.T, h *heap.Heap, call []string) string {
	if call[0] == "mallopt" {
		value, err := strconv.ParseInt(call[2], 0, 64)
		require.NoError(t, err)
		param := map[string]heap.Param{
			"M_TRIM_THRESHOLD": heap.TrimThreshold, "M_GRANULARITY": heap.Granularity, "M_MMAP_THRESHOLD": heap.MmapThreshold,
		}[call[1]]
		return asInt(h.Mallopt(param, value))
	}
	args := make([]uint64, len(call)-1)
	for i := range args {
		var err error
		args[i], err = strconv.ParseUint(call[i+1], 0, 64)
		require.NoError(t, err)
	}
	list := func(pointers []heap.Addr, err error) string {
		if err != nil {
			require.ErrorIs(t, err, heap.ErrOutOfMemory)
			pointers = []heap.Addr{0}
		}
		return strings.TrimSpace(fmt.Sprint(strings.Trim(fmt.Sprint(pointers), "[]"), " ", h.Footprint()))
	}
	pointer := func(p heap.Addr, err error) string {
		if err != nil {
			require.ErrorIs(t, err, heap.ErrOutOfMemory)
		}
		usable, err := h.UsableSize(p)
		require.NoError(t, err)
		return fmt.Sprint(p, usable, h.Footprint())
	}
	switch call[0] {
	case "malloc":
		return pointer(h.Malloc(args[0]))
	case "calloc":
		return pointer(h.Calloc(args[0], args[1]))
	case "realloc":
		return pointer(h.Realloc(heap.Addr(args[0]), args[1]))
	case "memalign":
		return pointer(h.Memalign(args[0], args[1]))
	case "valloc":
		return pointer(h.Valloc(args[0]))
	case "pvalloc":
		return pointer(h.Pvalloc(args[0]))
	case "independent_calloc":
		return list(h.IndependentCalloc(args[0], args[1]))
	case "independent_comalloc":
		return list(h.IndependentComalloc(args))
	case "free":
		require.NoError(t, h.Free(heap.Addr(args[0])))
		return fmt.Sprint(h.Footprint())
	case "trim":
		released, err := h.Trim(args[0])
		require.NoError(t, err)
		return fmt.Sprint(asInt(released), " ", h.Footprint())
	case "sbrk":
		return h.Sbrk(args[0]).String()
	}
	return "an unknown call"
}

func asInt(b bool) string { return map[bool]string{false: "0", true: "1"}[b] }

// picture describes the whole heap as a vector's state lines do.
func picture(t *testing.T, h *heap.Heap) (lines []string) {
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	add("state top=%v topsize=%d dv=%v dvsize=%d", h.Top().Chunk, h.Top().Size, h.DV().Chunk, h.DV().Size)
	info, err := h.Mallinfo()
	require.NoError(t, err)
	add("mallinfo arena=%d ordblks=%d hblkhd=%d usmblks=%d uordblks=%d fordblks=%d keepcost=%d",
		info.Arena, info.Ordblks, info.Hblkhd, info.Usmblks, info.Uordblks, info.Fordblks, info.Keepcost)
	for _, segment := range h.Segments() {
		add("segment %v %d %s", segment.Base, segment.Size, map[bool]string{false: "sbrk", true: "mmap"}[segment.Mapped])
		for c, fault := range h.ChunksIn(segment) {
			require.Nil(t, fault)
			if c.State != heap.Fenceposts {
				add("chunk %v %#x", c.Chunk, c.Head)
			}
		}
	}
	for bin := range bins.Count {
		if !bin.IsTree() && h.BinMap().Has(bin) {
			add("small %d", bin.Index())
		}
		for entry, fault := range h.Bin(bin) {
			require.Nil(t, fault)
			if bin.IsTree() && !entry.Mate {
				add("tree %d %s", bin.Index(), cmp.Or(entry.Path, "root"))
			}
			lines[len(lines)-1] += " " + entry.Chunk.String()
		}
	}
	for _, mapping := range h.Mappings() {
		head, _ := h.Word(mapping.Chunk.Chunk, chunk.Head)
		prevFoot, _ := h.Word(mapping.Chunk.Chunk, chunk.PrevFoot)
		add("mapped %v %#x %#x", mapping.Chunk.Chunk, head, prevFoot)
	}
	return lines
}
