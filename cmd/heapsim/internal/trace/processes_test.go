package trace

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func keep(t *testing.T, text string, options Options) *Calls {
	t.Helper()
	r, err := NewReader("t", strings.NewReader(text), options)
	require.NoError(t, err)
	t.Cleanup(r.Close)
	calls := r.Keep()
	require.NoError(t, calls.Fill(t.Context()))
	return calls
}

func TestKeptCallsComeBackToManyCursorsAtOnce(t *testing.T) {
	text := recordedHeader + strings.Repeat("calloc 3 7 0x500 0\nmemalign 64 18446744073709551615 0x0 0\n\nmemalign 64 9 0x600 0\nmalloc 1 ? 0\n"+
		"realloc 0x500 70000 0x7000 0\nfree 0x500 0\nfree 0x7001 0\nfree 0xffffffffffffffff 0\nfree 0x7000 0\n"+
		"realloc 0x600 20 0x600 0\nrealloc 0x600 90 0x800 0\nrealloc 0x800 91 0x0 0\nrealloc 0x800 9 0x800 0 new\nfree 0x800 0\n"+
		"realloc 0x800 5 0x900 0\nfree 0x900 0\nrealloc 0x0 5 0x900 0\nfree 0x900 0\n", 2000)
	r, err := NewReader("t", strings.NewReader(text), Options{})
	require.NoError(t, err)
	var want []Call
	for c, err := r.Next(); err == nil; c, err = r.Next() {
		want = append(want, *c)
	}
	require.Len(t, want, 18*2000)

	kept := keep(t, text, Options{})
	var cursors sync.WaitGroup
	for range 3 {
		cursors.Go(func() {
			var got []Call
			assert.NoError(t, kept.All().Each(t.Context(), func(c *Call) { got = append(got, *c) }))
			assert.True(t, slices.Equal(want, got)) // a diff of so many calls would take minutes
		})
	}
	cursors.Wait()
}

func TestAnEndlessChainOfForksIsRefused(t *testing.T) {
	var text strings.Builder
	text.WriteString(recordedHeader)
	for n := 2; n <= maxGenerations+2; n++ {
		fmt.Fprintf(&text, "process %d %d %d \"a\" \"\"\nfork %[1]d\nin %[1]d\n", n, 100+n, n-1)
	}
	r, err := NewReader("t", strings.NewReader(text.String()), Options{AllProcesses: true})
	require.NoError(t, err)
	defer r.Close()
	assert.ErrorContains(t, r.Keep().Fill(t.Context()), "t:12293: a heap is handed down through more than 4096 forks")
	assert.Equal(t, 7, keep(t, text.String(), Options{AllProcesses: true, MaxGenerations: maxGenerations + 2}).Process().PID)
	assert.Equal(t, 4198, keep(t, text.String(), Options{PID: 4198}).Process().PID)
}

// family writes a recording whose processes fork, exec and make mistakes at random.
func family(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var header, body strings.Builder
	header.WriteString("heapsim trace 1\nprocess 1 101 0 \"a\" \"\"\n")
	for processes, step := 1, 0; step < 60; step++ {
		in, address := 1+random.IntN(processes), 0x100*(1+random.IntN(4))
		fmt.Fprintln(&body, "in", in)
		switch choice := random.IntN(10); {
		case choice == 0:
			processes++
			fmt.Fprintf(&header, "process %d %d %d \"a\" \"\"\n", processes, 100+processes, in)
			fmt.Fprintln(&body, "fork", processes)
		case choice == 1:
			fmt.Fprintln(&body, `exec "b"`)
		case choice < 5:
			fmt.Fprintln(&body, "free", address, 0)
		default:
			fmt.Fprintln(&body, "malloc", step, address, 0)
		}
	}
	return header.String() + body.String() + "end\n"
}

func TestAllProcessesAtOnceAgreeWithEachAlone(t *testing.T) {
	skipped := 0
	for seed := range uint64(50) {
		text, seen := family(seed), 0
		var check func(calls *Calls, story []string)
		check = func(calls *Calls, story []string) {
			seen++
			require.NoError(t, calls.All().Each(t.Context(), func(c *Call) {
				if c.Op == Spawn {
					check(calls.Child(c), story[:len(story):len(story)])
				} else {
					story = append(story, c.String())
				}
			}))
			alone, _, err := readAll(text, Options{PID: calls.Process().PID})
			require.NoError(t, err)
			before, isEnd := strings.CutSuffix(alone, strings.Join(story, " "))
			require.True(t, isEnd, "seed %d: %q does not end in %q", seed, alone, story)
			if before != "" {
				skipped++
				assert.Regexp(t, `fork\(\) ((#\d+=malloc\(\d+\)|free\(#\d+\)) )*exec\(\) ?$`, before, "only sound calls before an exec are left out")
			}
		}
		first := keep(t, text, Options{AllProcesses: true})
		for _, calls := range append(first.Others(), first) {
			check(calls, nil)
		}
		assert.Len(t, first.Reader.Processes(), seen)
	}
	assert.Positive(t, skipped)
}
