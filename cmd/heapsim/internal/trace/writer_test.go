package trace

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
)

// written returns a recording of one process, whose calls fill writes.
func written(t *testing.T, packed bool, fill func(*Writer)) string {
	var text strings.Builder
	w := NewWriter(&text, packed)
	w.In(w.Process(7, 0, "./a"))
	fill(w)
	w.Ended(1, "exit status 0")
	require.NoError(t, w.End())
	return text.String()
}

// parsed returns a recording's calls as it has them, before they are given slots.
func parsed(t *testing.T, name, text string) (calls []RecordedCall, r *Reader, err error) {
	r, err = NewReader(name, strings.NewReader(text), Options{})
	require.NoError(t, err)
	t.Cleanup(r.Close)
	for batch := []Call(nil); err == nil; {
		batch, err = r.parseBatch()
		for _, c := range batch {
			calls = append(calls, RecordedCall{c.Op, c.Family, c.Unfinished, c.Stack, c.Address | c.Count | c.Align, c.Size, c.returned})
		}
	}
	return calls, r, err
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	number := func() uint64 { return random.Uint64() >> random.IntN(65) }
	want := make([]RecordedCall, 3000)
	for i := range want {
		c := &want[i]
		c.Op, c.Stack = Malloc+Op(random.IntN(int(Free))), StackID(random.IntN(2))
		c.Family = Family(random.IntN(3))
		if c.Op != Malloc {
			c.Argument = number()
		}
		if c.Op != Free {
			c.Size, c.Result = number(), number()
		}
	}
	want = append(want, RecordedCall{Op: Realloc, Argument: 0x1230, Size: 5, Unfinished: true})

	frame := callstack.Frame{Object: `/a "b"`, Offset: 0x11e7, Function: "main"}
	for _, packed := range []bool{false, true} {
		got, r, err := parsed(t, "t", written(t, packed, func(w *Writer) {
			w.Stack([]int{w.Frame(frame)})
			for i := range want {
				w.Call(&want[i])
			}
			w.Crash(1, Crash{"it died", 1})
		}))
		require.EqualError(t, err, "EOF")
		assert.Equal(t, want, got)
		assert.Equal(t, callstack.Stack{frame}, r.Stack(1))
		assert.Equal(t, []Process{{PID: 7, Command: "./a", Ending: "exit status 0", Calls: len(want), Crash: &Crash{"it died", 1}}}, r.Processes())
	}
}

func TestDamagedPackedCallsAreRefused(t *testing.T) {
	for calls, want := range map[string]string{
		"07":              "damaged or cut short",
		"0P":              "damaged or cut short",
		"70":              "damaged or cut short",
		"4~":              "damaged or cut short",
		"4PPPPPPPPPPPPP1": "damaged or cut short",
		"T10":             "stack 1 has not been declared",
	} {
		_, _, err := parsed(t, "t", written(t, true, func(w *Writer) { w.line("calls %s", calls) }))
		assert.ErrorContains(t, err, "t:4: ", calls)
		assert.ErrorContains(t, err, want, calls)
	}
}

func TestASourceIsFoundByItsContent(t *testing.T) {
	root := t.TempDir()
	t.Chdir(root)
	save := func(name, text string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o644))
	}
	original := filepath.Join("project", "src", "a.c")
	save(original, "recorded")
	text := written(t, false, func(w *Writer) { w.Stack([]int{w.Frame(callstack.Frame{File: original, Line: 1})}) })
	source := func(trace string) (file, notes string) {
		_, r, _ := parsed(t, trace, text)
		return r.Stack(1)[0].File, strings.Join(r.Notes(), "")
	}

	save("a.c", "another of the same name")
	file, notes := source("t")
	assert.Equal(t, original, file)
	assert.Empty(t, notes)

	save(original, "edited")
	_, notes = source("t")
	assert.Contains(t, notes, "a.c has changed since the recording")

	save("copy/src/a.c", "recorded")
	file, notes = source("copy/t")
	assert.Equal(t, filepath.Join("copy", "src", "a.c"), file)
	assert.Empty(t, notes)
}

// version2.trace is frozen. Every later release must read it as this one does.
func TestVersion2StillReads(t *testing.T) {
	text := sample(t, "version2.trace")
	const shared = "#1=malloc(72704) #2=calloc(10,4) #2=realloc(#2,400) "
	calls, r, err := readAll(text, Options{})
	require.NoError(t, err)
	assert.Equal(t, shared+"#3=malloc(7) free(#3) free(#2)", calls)
	assert.Empty(t, r.Notes())
	first := r.Processes()[0]
	assert.Equal(t, "signal: segmentation fault", first.Ending)
	assert.Equal(t, "/home/me/shop.cpp:10 in main", r.Stack(first.Crash.Stack)[0].String())

	calls, _, err = readAll(text, Options{PID: r.Processes()[1].PID})
	require.NoError(t, err)
	assert.Equal(t, shared+"fork() #3=memalign(64,128) free(#1)", calls)
}
