package study

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay/account"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// studyOf takes choices such as "bits=64 guard=8".
func studyOf(t *testing.T, text, choices string, watch func(*machine.Machine)) *Study {
	t.Helper()
	var chosen []machine.Choice
	for choice := range strings.FieldsSeq(choices) {
		name, value, _ := strings.Cut(choice, "=")
		chosen = append(chosen, machine.Choice{Name: name, Value: value})
	}
	return studiesOf(t, text, 0, Options{Chosen: chosen, Watch: func(_ *trace.Calls, m *machine.Machine) {
		if watch != nil {
			watch(m)
		}
	}})[0]
}

func studiesOf(t *testing.T, text string, pid int, options Options) []*Study {
	t.Helper()
	reader, err := trace.NewReader("t", strings.NewReader(text), trace.Options{PID: pid, AllProcesses: true})
	require.NoError(t, err)
	t.Cleanup(reader.Close)
	studies, err := Make(t.Context(), reader.Keep(), options)
	require.NoError(t, err)
	return studies
}

// churn is a recording with small, aligned and directly mapped blocks.
func churn(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var text strings.Builder
	text.WriteString("heapsim trace 1\nprocess 1 10 0 \"a\" \"\"\nin 1\n")
	// In a small arena, this leaves a mapping in the way of the break, with room for segments above it.
	text.WriteString("malloc 1 0x10 0\nmalloc 600000 0x100 0\nmalloc 300000 0x100000 0\nfree 0x100 0\n")
	var live [40]bool
	for range 600 {
		i, size := random.IntN(len(live)), 1+random.IntN(1<<random.IntN(20))
		address := fmt.Sprintf("%#x", (i+1)<<24)
		switch choice := random.IntN(3); {
		case !live[i] && choice == 0:
			fmt.Fprintln(&text, "memalign", 16<<random.IntN(9), size, address, 0)
		case !live[i]:
			fmt.Fprintln(&text, "malloc", size, address, 0)
		case choice == 0:
			fmt.Fprintln(&text, "realloc", address, size, address, 0)
		default:
			fmt.Fprintln(&text, "free", address, 0)
			live[i] = false
			continue
		}
		live[i] = true
	}
	return text.String() + "end\n"
}

func requireExact(t *testing.T, a *account.Account, footprint uint64) {
	t.Helper()
	require.NotNil(t, a)
	b := a.Bytes
	require.Equal(t, footprint, a.Footprint)
	require.Equal(t, footprint, b.Payload+b.Head+b.Footer+b.Padding+b.Guard+b.Held+b.Free()+b.Segments)
	var bySize, byBin uint64
	for _, class := range a.Sizes {
		bySize += class.Bytes
	}
	for _, bin := range a.Bins {
		byBin += bin.Bytes
	}
	require.Equal(t, b.Free(), bySize)
	if len(a.Bins) > 0 || b.SmallBins+b.TreeBins > 0 { // an implicit list has none
		require.Equal(t, b.Free()-b.DV-b.Top, byBin)
	}
	for _, all := range []bool{false, true} {
		var sum uint64
		for _, row := range a.Rows(all) {
			sum += row.Bytes
		}
		require.Equal(t, footprint, sum)
	}
}

func TestAccountsAddUp(t *testing.T) {
	var sawSegments, sawMappings, sawRefusal bool
	for _, variant := range []string{"", "bits=64", "dlmalloc=2.8.6", "dlmalloc=2.8.6 bits=64", "fit=next align=64", "allocator=segregated tags=free-footer", "allocator=explicit tags=header bits=64"} {
		for _, extra := range []string{"", "guard=13", "footers=true", "footers=true guard=8 arena=1300KiB", "arena=1000KiB", "quarantine=1MiB", "raw=true"} {
			if strings.Contains(extra, "footers") && (strings.HasPrefix(variant, "fit") || strings.HasPrefix(variant, "allocator")) {
				continue
			}
			for seed := range uint64(4) {
				var fullest uint64 // found the slow way: at the largest footprint that any call ends with
				var largest uint64
				s := studyOf(t, churn(seed), variant+" "+extra, func(m *machine.Machine) {
					m.Watch(func(*machine.Step) {
						sawSegments = sawSegments || len(m.Heap.Segments()) > 1
						sawMappings = sawMappings || len(m.Heap.Mappings()) > 0
						if now := m.Stats(); now.Footprint > largest || now.Footprint == largest && now.ActiveBytes > fullest {
							largest, fullest = now.Footprint, now.ActiveBytes
						}
					})
				})
				stats := s.Outcome.Report.Stats
				requireExact(t, s.peak.Account, stats.PeakFootprint)
				requireExact(t, s.end.Account, stats.Footprint)
				sawRefusal = sawRefusal || s.Refusal != nil
				if s.Outcome.Raw {
					continue
				}
				require.Equal(t, stats.ActiveBytes, s.end.Bytes.Payload)
				require.Equal(t, stats.GuardBytes, s.end.Bytes.Guard)
				require.Equal(t, stats.QuarantinedBytes == 0, s.end.Bytes.Held == 0)
				if !s.peak.halfway {
					require.Equal(t, fullest, s.peak.Bytes.Payload)
				}
			}
		}
	}
	assert.True(t, sawSegments && sawMappings && sawRefusal, "%v", []bool{sawSegments, sawMappings, sawRefusal})
}

func TestAccountByHand(t *testing.T) {
	// Chunks of 24, 312, 24, 48 and 24 bytes; then 8 bytes of head and footer
	// around 300,000 in a mapping of 74 pages.
	s := studyOf(t, "a 0 10\na 1 300\na 2 9\na 3 33\na 4 12\nf 1\nf 3\na 5 300000\n", "guard=4 footers=true", nil)
	assert.Equal(t, account.Bytes{
		Payload: 300_031, Head: 16, Footer: 16, Guard: 16, Padding: 2 + 3 + 0 + (74*4096 - 16 - 8 - 300_004),
		SmallBins: 48, TreeBins: 312, Top: 4096 - 40 - 432, Segments: 40 + 16,
	}, s.end.Bytes)
}

func TestPeakInsideARealloc(t *testing.T) {
	for _, choices := range []string{"", "guard=8 footers=true", "bits=64 raw=true"} {
		s := studyOf(t, "a 0 300000\nr 0 100\n", choices, nil)
		assert.True(t, s.peak.halfway)
		assert.EqualValues(t, 300_100, s.peak.Bytes.Payload)
		requireExact(t, s.peak.Account, 75*heap.PageSize)
	}
}

func TestRefusalBeforeAnExec(t *testing.T) {
	s := studyOf(t, "heapsim trace 1\nprocess 1 10 0 \"a\" \"\"\nin 1\n"+
		"malloc 70 0x10 0\nfree 0x10 0\nmalloc 5000000000 0x10 0\nexec \"b\"\nmalloc 1 0x10 0\nend\n", "bits=32", nil)
	require.NotNil(t, s.Refusal)
	assert.EqualValues(t, 70, s.peak.Bytes.Payload)
}

func TestWallsNameTheSiteThatFragments(t *testing.T) {
	var log strings.Builder
	fmt.Fprintln(&log, "@ a:[0x1] + 0x10 0x8000") // a leak, but in nobody's way
	for i := 1; i <= 10; i++ {
		fmt.Fprintf(&log, "@ a:[0x2] + %#x 0x3fc\n@ a:[0x3] + %#x 0x8\n", i<<20, i<<20+0x1000)
	}
	for i := 1; i <= 10; i++ {
		fmt.Fprintf(&log, "- %#x\n", i<<20)
	}
	s := studyOf(t, log.String(), "", nil)
	assert.Empty(t, s.peak.Separators)
	assert.Equal(t, []account.Group{{
		Site: tracker.Site{{File: "a+0x3"}}, Blocks: 10, Bytes: 80, Apart: account.Count{Chunks: 11, Bytes: 10*1024 + s.end.Bytes.Top},
	}}, s.end.Separators)
}

func TestADamagedHeapStillGetsAReport(t *testing.T) {
	for _, choices := range []string{"", "raw=true"} {
		s := studyOf(t, "a 0 12\na 1 12\na 2 12\nw 0 24\nf 1\n", choices, nil)
		var text strings.Builder
		s.WriteText(&text, report.Text{}, true)
		assert.False(t, s.Outcome.Clean())
		assert.Equal(t, 1, strings.Count(text.String(), "too damaged to account for"), text.String())
	}
}

func TestTextFitsATerminal(t *testing.T) {
	for _, all := range []bool{false, true} {
		var text strings.Builder
		studyOf(t, churn(1), "guard=8 footers=true arena=1MiB", nil).WriteText(&text, report.Text{All: all}, true)
		for line := range strings.SplitSeq(text.String(), "\n") {
			assert.LessOrEqual(t, len(line), 80, line)
		}
	}
}

func TestTheMachineGrowsUnlessItsSizeIsChosen(t *testing.T) {
	if strconv.IntSize == 32 {
		t.Skip("needs gigabytes of address space")
	}
	for _, c := range []struct {
		size, choices string
		bits          int // or 0 for a refusal
	}{
		{"1500000000", "", 32}, {"3000000000", "bits=32", 32}, {"5000000000", "", 64}, {"5000000000", "allocator=implicit", 64},
		{"1500000000", "arena=1GiB", 0}, {"1500000000", "limit=1MiB", 0}, {"5000000000", "bits=32", 0}, {"100000000000000000", "", 0},
	} {
		s := studyOf(t, "a 0 8\na 1 "+c.size+"\nf 1\n", c.choices, nil)
		if c.bits == 0 {
			assert.NotNil(t, s.Refusal, c)
			continue
		}
		assert.Nil(t, s.Refusal, c)
		assert.Equal(t, c.bits, s.Settings.Heap.Bits, c)
		assert.Len(t, s.Outcome.Report.Groups, 1, c)
	}
}

func TestThePeakOfALongTrace(t *testing.T) {
	var log strings.Builder
	for round := range 4 {
		log.WriteString(strings.Repeat("+ 0x100 0x8\n- 0x100\n", followEvery/2))
		fmt.Fprintf(&log, "+ %#x 0x3000\n", (round+1)<<16)
		if round == 2 {
			log.WriteString("- 0x100\n") // from here on the second player needs the tracker
		}
	}
	s := studyOf(t, log.String()+"- 0x10000\n", "", nil)
	assert.Len(t, s.Outcome.Report.Mistakes, 1)
	assert.Equal(t, []account.Group{{Size: 0x3000, Blocks: 4, Bytes: 4 * 0x3000}}, s.peak.holders)
}

func TestTheSecondPlayerStopsShortOfThePeak(t *testing.T) {
	quiet := func(calls int) string { return strings.Repeat("a 1 8\nf 1\n", calls/2) }
	for _, before := range []int{followEvery - 4, followEvery - 2, followEvery, 2*followEvery + 1000} {
		s := studyOf(t, "a 0 24\n"+quiet(before)+"a 2 5000\nf 2\n"+quiet(2*followEvery+10), "", nil)
		assert.EqualValues(t, before+2, s.peak.step)
		assert.Equal(t, []account.Group{{Size: 5000, Blocks: 1, Bytes: 5000}, {Size: 24, Blocks: 1, Bytes: 24}}, s.peak.holders, before)
	}
}

func TestHoldersAtThePeak(t *testing.T) {
	s := studyOf(t, "@ a:[0x1] + 0x10 0x10\n@ a:[0x2] + 0x1000 0x100\n@ a:[0x2] + 0x2000 0x200\n- 0x1000\n- 0x2000\n", "", nil)
	assert.Equal(t, []account.Group{
		{Site: tracker.Site{{File: "a+0x2"}}, Blocks: 2, Bytes: 0x300}, {Site: tracker.Site{{File: "a+0x1"}}, Blocks: 1, Bytes: 0x10},
	}, s.peak.holders)
}

// family is a recording whose processes fork at random, and now and then free a block twice.
func family(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var header, body strings.Builder
	header.WriteString("heapsim trace 1\nprocess 1 101 0 \"a\" \"\"\n")
	live := [][8]bool{{}}
	for range 150 {
		in, block, size := random.IntN(len(live)), random.IntN(8), 1+random.IntN(1<<random.IntN(20))
		fmt.Fprintln(&body, "in", in+1)
		switch address, choice := (block+1)<<24, random.IntN(40); {
		case choice < 3:
			live = append(live, live[in])
			fmt.Fprintf(&header, "process %d %d %d \"a\" \"\"\n", len(live), 100+len(live), in+1)
			fmt.Fprintln(&body, "fork", len(live))
		case !live[in][block] && choice > 3:
			fmt.Fprintln(&body, "malloc", size, address, 0)
			live[in][block] = true
		case choice > 25:
			fmt.Fprintln(&body, "realloc", address, size, address, 0)
		default:
			fmt.Fprintln(&body, "free", address, 0)
			live[in][block] = false
		}
	}
	return header.String() + body.String() + "end\n"
}

func TestAChildStudiedAtItsForkAgreesWithOneStudiedAlone(t *testing.T) {
	asJSON := func(s *Study) string {
		var text strings.Builder
		require.NoError(t, s.WriteJSON(&text))
		return text.String()
	}
	for seed := range uint64(12) {
		options := Options{EveryLeak: true, Chosen: [][]machine.Choice{nil, {{Name: "raw", Value: "true"}}, {{Name: "allocator", Value: "explicit"}}}[seed%3]}
		studies := studiesOf(t, family(seed), 0, options)
		require.Len(t, studies, strings.Count(family(seed), "process"))
		for _, s := range studies {
			require.JSONEq(t, asJSON(studiesOf(t, family(seed), s.Process.PID, options)[0]), asJSON(s), "seed %d", seed)
		}
	}
}

func TestAFinishedChildKeepsOnlyTheSumOfItsLeaks(t *testing.T) {
	const text = "heapsim trace 1\nprocess 1 10 0 \"a\" \"\"\nprocess 2 11 1 \"a\" \"\"\nin 1\nmalloc 8 0x10 0\nmalloc 9 0x30 0\nfork 2\nend\n"
	var listed int
	child := studiesOf(t, text, 0, Options{EveryLeak: true, Finished: func(s *Study) error {
		listed += len(s.Outcome.Report.Leaks)
		return nil
	}})[1].Outcome.Report
	assert.Equal(t, 2, listed)
	assert.Empty(t, child.Leaks)
	assert.Equal(t, "2 blocks still allocated (17 bytes)", child.Verdict())
}
