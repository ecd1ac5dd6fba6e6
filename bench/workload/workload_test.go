package workload

import (
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root = "../.."

func load(t *testing.T, name string) *Workload {
	sources := All(root)
	w, err := sources[slices.IndexFunc(sources, func(s Source) bool { return s.Name == name })].Load()
	require.NoError(t, err)
	return w
}

func TestLapsCanFollowEachOther(t *testing.T) {
	t.Setenv("HEAPSIM_TRACES", "")
	for _, source := range slices.Concat(All(root), Paths()) {
		w, err := source.Load()
		require.NoError(t, err)
		live := make([]bool, w.Slots)
		play := func(calls []Call) []bool {
			for i, c := range calls {
				if live[c.Slot] != (c.Op == Free || c.Op == Realloc) {
					t.Fatalf("%s: call %d, %+v, finds its slot in the wrong state", source.Name, i, c)
				}
				live[c.Slot] = c.Op != Free
			}
			return slices.Clone(live)
		}
		assert.True(t, slices.Equal(play(w.Setup), play(w.Lap)), source.Name)
	}
}

func TestSyntheticWorkloadsHaveTheirStatedShape(t *testing.T) {
	for name, want := range map[string]struct {
		live              int
		smallest, largest uint64
	}{
		"pair": {1, 32, 32}, "small": {10_000, 8, 256}, "mixed": {10_000, 16, 16_383}, "million": {1_000_000, 8, 256},
	} {
		w := load(t, name)
		smallest, largest := ^uint64(0), uint64(0)
		for _, c := range w.Whole() {
			if c.Op == Malloc {
				smallest, largest = min(smallest, c.Size), max(largest, c.Size)
			}
		}
		assert.Equal(t, want.live, w.Slots, name)
		assert.Equal(t, want.smallest, smallest, name)
		assert.InEpsilon(t, want.largest, largest, 0.001, name)
	}
}

func TestMixedIsLogUniform(t *testing.T) {
	inOctave := map[int]int{}
	for _, c := range load(t, "mixed").Setup {
		inOctave[bits.Len64(c.Size)]++
	}
	require.Len(t, inOctave, 10)
	for _, count := range inOctave {
		assert.InDelta(t, 1000, count, 100)
	}
}

// The peaks are those of expected.tsv, beside the traces.
func TestTracesKeepTheirPeaks(t *testing.T) {
	for name, peak := range map[string]uint64{"sqlite3": 1319563, "perl": 1122396, "git-log": 1795156, "cxx": 50509} {
		assert.Equal(t, peak, load(t, name).PeakBytes, name)
	}
}

func save(t *testing.T, path string, text []byte) string {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, text, 0o600))
	return path
}

func TestATraceLosesItsMistakesAndItsLeaks(t *testing.T) {
	w, err := FromTrace(save(t, filepath.Join(t.TempDir(), "t"), []byte(`= Start
+ 0x100 0x10
+ 0x200 0x20
- 0x100
- 0x100
+ (nil) 0xffffffffff
< 0x200
> 0x300 0x40
`)))
	require.NoError(t, err)
	assert.Equal(t, []Call{malloc(0, 16), malloc(1, 32), free(0), realloc(1, 64), free(1), malloc(0, 16)}, w.Lap[:6])
}

func TestAnMtraceLogReadsBackAsItsCalls(t *testing.T) {
	want := load(t, "perl")
	got, err := FromTrace(save(t, filepath.Join(t.TempDir(), "t"), Mtrace(want.Lap)))
	require.NoError(t, err)
	assert.True(t, slices.Equal(want.Lap, got.Lap))
}

func TestUsersAddTracesByFolderOrByName(t *testing.T) {
	root := t.TempDir()
	save(t, filepath.Join(root, "bench/traces/README.md"), nil)
	save(t, filepath.Join(root, "bench/traces/dropped.rep"), []byte("a 0 10\n"))
	save(t, filepath.Join(root, "relative.rep"), []byte("a 0 20\n"))
	absolute := save(t, filepath.Join(t.TempDir(), "absolute.rep"), []byte("a 0 30\n"))
	t.Setenv("HEAPSIM_TRACES", "relative.rep"+string(filepath.ListSeparator)+absolute)

	peaks := map[string]uint64{}
	for _, source := range Traces(root)[4:] {
		w, err := source.Load()
		require.NoError(t, err)
		peaks[source.Name] = w.PeakBytes
	}
	assert.Equal(t, map[string]uint64{"dropped.rep": 10, "relative.rep": 20, "absolute.rep": 30}, peaks)
}
