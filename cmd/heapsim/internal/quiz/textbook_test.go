package quiz

import (
	"fmt"
	"io"
	"math/bits"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/heap"
)

// optionsFor takes settings such as "allocator=explicit fit=best".
func optionsFor(t *testing.T, settings string, count int) Options {
	choices := []machine.Choice{{Name: "raw", Value: "true"}}
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		choices = append(choices, machine.Choice{Name: name, Value: value})
	}
	resolved, err := machine.Resolve(choices)
	require.NoError(t, err)
	return Options{Seed: uint64(len(settings)), Count: count, Settings: resolved, HeapCall: script.HeapCall(choices)}
}

func TestATextbookSheetIsEnoughToSolveItsExercises(t *testing.T) {
	extras := []string{"", "bits=64", "align=4", "coalesce=false", "grow=8", "align=64", "grow=200"}
	n := 0
	for _, list := range []string{"implicit", "explicit", "explicit order=address", "segregated", "segregated order=address"} {
		for _, fit := range []string{"first", "next", "best", "worst"} {
			for _, tags := range []string{"both", "free-footer", "header"} {
				settings := fmt.Sprintf("allocator=%s fit=%s tags=%s %s", list, fit, tags, extras[n%len(extras)])
				n++
				q := newQuiz(t, optionsFor(t, settings, 63))
				sheet := sheetOf(q)
				for line := range strings.SplitSeq(sheet, "\n") {
					require.LessOrEqual(t, len(line), 80, line)
				}
				texts := strings.Split(sheet, "(level ")
				for i, text := range texts[1:] {
					text, _, _ = strings.Cut(text, fmt.Sprintf("\n%d. ", i+2))
					reply := (&bookStudent{rules: texts[0]}).solve(text)
					right, err := q.Mark(i, reply)
					require.NoError(t, err)
					require.True(t, right, "%s\n%s\nThe student says %s, and the heap %s.", settings, text, reply, q.exercises[i].answer.text)
					right, _ = q.Mark(i, q.exercises[i].answer.text)
					require.True(t, right, "the key's own answer")
				}
			}
		}
	}
}

func TestTopicsSuitTheAllocator(t *testing.T) {
	for settings, want := range map[string]string{
		"allocator=implicit":                "address, header, case, footer, fragmentation, merge",
		"allocator=explicit tags=header":    "address, header, fragmentation, merge, list",
		"allocator=explicit coalesce=false": "address, header, footer, fragmentation, list",
	} {
		options := optionsFor(t, settings, 1)
		options.Topics = []string{"bin"}
		_, err := New(options)
		assert.EqualError(t, err, `this allocator has no topic "bin"; there are `+want)
	}
}

func TestTheKeysCallsRebuildEachPicture(t *testing.T) {
	for _, settings := range []string{"", "dlmalloc=2.8.6 bits=64", "fit=next", "allocator=segregated coalesce=false"} {
		q := newQuiz(t, optionsFor(t, settings, 12))
		for i, solution := range q.Solutions() {
			e := q.exercises[i]
			in, err := script.New("key", script.Config{Out: io.Discard})
			require.NoError(t, err)
			require.NoError(t, in.Run(t.Context(), strings.Join(solution.Calls[:len(solution.Calls)-len(e.calls)], "; ")))
			rows := e.picture.rows
			for c, fault := range heap.Walk(in.Machine().Heap) {
				require.Nil(t, fault)
				assert.Equal(t, []any{rows[0].Chunk, rows[0].free}, []any{c.Chunk, c.State.IsFree()}, settings)
				if c.State == chunk.Live {
					assert.Equal(t, in.Machine().Heap.Layout().Payload(c.Chunk).String(), in.Names()[rows[0].name].String())
				}
				rows = rows[1:]
			}
			assert.Empty(t, rows)
			require.NoError(t, in.Run(t.Context(), strings.Join(solution.Calls[len(solution.Calls)-len(e.calls):], "; ")))
			assert.True(t, in.Finish().Clean())
			require.NoError(t, in.Close())
		}
	}
}

// bookStudent is a [student] for the textbook's allocators.
type bookStudent struct {
	student
	rules    string
	lastCase int
}

func (s *bookStudent) says(text string) bool { return strings.Contains(s.rules, text) }

var listLine = regexp.MustCompile(`their list: (.*)\.`)

func (s *bookStudent) solve(text string) string {
	m := find(`(?s)n \+ (\d+), .*?multiple of (\d+).*?least (\d+).*?address \+ (\d+)`, s.rules)
	s.overhead, s.align, s.least, s.pointer = toInt(m[1]), toInt(m[2]), toInt(m[3]), toInt(m[4])
	var rows []part
	for _, m := range rowLine.FindAllStringSubmatch(text, -1) {
		p := part{at: toInt(m[1]), size: toInt(m[2]), name: m[3], free: m[4] != ""}
		for _, list := range listLine.FindAllStringSubmatch(text, -1) {
			p.binnedAt -= 1 + slices.Index(strings.Split(list[1], ", "), p.name)
		}
		rows, s.heap = append(rows, p), append(s.heap, &p)
	}
	start := 0
	if m := find(`starts at the block at (\w+)`, text); m != nil {
		start = toInt(m[1])
	}
	var freed part
	var result *part
	asked := 0
	for _, m := range callLine.FindAllStringSubmatch(text, -1) {
		if m[2] != "free" {
			asked = toInt(m[4])
			result = s.allocate(max(s.least, roundUp(asked+s.overhead, s.align)), start)
		}
		if m[2] != "malloc" {
			freed = *s.named(m[3])
			s.coalesce(s.named(m[3]))
		}
	}

	switch {
	case strings.Contains(text, "What pointer"):
		return fmt.Sprintf("%#x", result.at+s.pointer)
	case strings.Contains(text, "How many bytes"):
		return fmt.Sprint(result.size - asked)
	case strings.Contains(text, "four cases"):
		return fmt.Sprint(s.lastCase)
	case strings.Contains(text, "the header of"):
		p := s.holding(toInt(find(`header of the block at (\w+)`, text)[1]))
		header := p.size
		if !p.free {
			header++
		}
		if s.says("Add 2") && !s.holding(p.at-1).free {
			header += 2
		}
		return fmt.Sprintf("%#x", header)
	}
	whole := s.holding(freed.at)
	switch {
	case strings.Contains(text, "its footer"):
		return fmt.Sprintf("%#x", whole.at+whole.size-s.pointer)
	case strings.Contains(text, "follows it"):
		list := append(s.list(s.class(whole.size)), &part{})
		return fmt.Sprintf("%#x", list[slices.Index(list, whole)+1].at)
	}
	merged := ""
	for _, r := range rows {
		if r.at < whole.at+whole.size && whole.at < r.at+r.size {
			merged += " " + r.name
		}
	}
	return merged
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

func (s *bookStudent) class(size int) int {
	if s.says("size class") {
		return bits.Len(uint(size))
	}
	return 0
}

func (s *bookStudent) list(class int) []*part {
	list := slices.DeleteFunc(slices.Clone(s.heap), func(p *part) bool {
		return !s.says("Search all") && (!p.free || s.class(p.size) != class)
	})
	if s.says("enters at the front") {
		slices.SortFunc(list, func(a, b *part) int { return b.binnedAt - a.binnedAt })
	}
	return list
}

func (s *bookStudent) allocate(need, start int) (found *part) {
	for class := s.class(need); class < 32 && found == nil; class++ {
		list := s.list(class)
		from := max(0, slices.IndexFunc(list, func(p *part) bool { return p.at == start }))
		for _, p := range slices.Concat(list[from:], list[:from]) {
			if p.free && p.size >= need && (found == nil || s.says("Best fit") && p.size < found.size || s.says("Worst fit") && p.size > found.size) {
				found = p
			}
		}
	}
	if found == nil {
		m := find(`(?s)or by (\d+).*?multiple of (\d+)`, s.rules)
		found = s.named("epilogue")
		found.size = roundUp(max(need, toInt(m[1])), toInt(m[2]))
		s.heap = append(s.heap, &part{at: found.at + found.size, name: "epilogue"})
		s.coalesce(found)
	}
	found.name = ""
	s.cut(found, need)
	return found
}

func (s *bookStudent) coalesce(p *part) {
	p.free, s.lastCase = true, 1
	s.bin(p)
	if s.says("never coalesced") {
		return
	}
	i := slices.Index(s.heap, p)
	for s.heap[i+1].free {
		p.size += s.heap[i+1].size
		s.heap, s.lastCase = slices.Delete(s.heap, i+1, i+2), 2
	}
	if before := s.heap[i-1]; before.free && !s.says("cannot find") {
		p.at, p.size = before.at, before.size+p.size
		s.heap, s.lastCase = slices.Delete(s.heap, i-1, i), s.lastCase+2
	}
}
