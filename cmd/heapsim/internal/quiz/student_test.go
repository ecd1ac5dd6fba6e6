package quiz

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// student solves exercises with nothing but the text of the sheet, and the
// rules that it states. If it agrees with the heap, the sheet says enough.
type student struct {
	overhead, align, least, pointer int
	treeStarts                      []int
	growsIntoAny                    bool

	heap  []*part
	clock int
}

// part is a chunk. A binned one has no name.
type part struct {
	at, size int
	name     string
	free     bool
	binnedAt int
}

func find(pattern, text string) []string { return regexp.MustCompile(pattern).FindStringSubmatch(text) }

func toInt(text string) int {
	n, _ := strconv.ParseInt(text, 0, 0)
	return int(n)
}

func newStudent(rules string) *student {
	m := find(`(?s)n \+ (\d+), .*?multiple of (\d+).*?least (\d+).*?address \+ (\d+)`, rules)
	s := &student{overhead: toInt(m[1]), align: toInt(m[2]), least: toInt(m[3]), pointer: toInt(m[4])}
	for _, size := range strings.Fields(find(`starts at(.*)`, rules)[1]) {
		s.treeStarts = append(s.treeStarts, toInt(size))
	}
	s.growsIntoAny = strings.Contains(rules, "grows into the next chunk")
	return s
}

var (
	rowLine  = regexp.MustCompile(`(?m)^ +(0x\w+) +(\d+)  (\w+)( +\(free\))?$`)
	ringLine = regexp.MustCompile(`their bin: (.*)\.`)
	callLine = regexp.MustCompile(`(?m)^ +(?:(\w) = )?(malloc|free|realloc)\(([a-z]?)(?:, )?(\d*)\)$`)
)

func (s *student) solve(text string) string {
	s.heap = nil
	var rows []part
	for _, m := range rowLine.FindAllStringSubmatch(text, -1) {
		p := part{at: toInt(m[1]), size: toInt(m[2]), name: m[3], free: m[4] != ""}
		rows = append(rows, p)
		for _, ring := range ringLine.FindAllStringSubmatch(text, -1) {
			p.binnedAt -= 1 + slices.Index(strings.Split(ring[1], ", "), p.name)
		}
		if p.name[0] == 'F' {
			p.name = ""
		}
		s.heap = append(s.heap, &p)
	}

	var subject part
	var result *part
	oldDV := slices.IndexFunc(rows, func(p part) bool { return p.name == "dv" })
	for _, m := range callLine.FindAllStringSubmatch(text, -1) {
		need := max(s.least, (toInt(m[4])+s.overhead+s.align-1)/s.align*s.align)
		if m[2] == "malloc" {
			result = s.malloc(need)
		} else if subject = *s.named(m[3]); m[2] == "free" {
			s.release(s.named(m[3]))
		} else {
			result = s.realloc(s.named(m[3]), need)
		}
	}

	switch {
	case strings.Contains(text, "What pointer"):
		return fmt.Sprintf("%#x", result.at+s.pointer)
	case strings.Contains(text, "head word of"):
		return fmt.Sprint(s.head(toInt(find(`chunk at (\w+)`, text)[1])))
	case strings.Contains(text, "that was dv"):
		return s.place(rows[oldDV].at)
	case strings.Contains(text, "what is left"):
		return s.place(result.at + result.size)
	case strings.Contains(text, "where is"):
		return s.place(subject.at + subject.size - 1)
	}
	merged, whole := "none", s.holding(subject.at)
	for _, r := range rows {
		if r.at < whole.at+whole.size && whole.at < r.at+r.size {
			merged = strings.TrimPrefix(merged, "none") + " " + r.name
		}
	}
	return merged
}

func (s *student) named(name string) *part {
	if i := slices.IndexFunc(s.heap, func(p *part) bool { return p.name == name }); i >= 0 {
		return s.heap[i]
	}
	return &part{}
}

func (s *student) holding(at int) *part {
	return s.heap[slices.IndexFunc(s.heap, func(p *part) bool { return at < p.at+p.size })]
}

func (s *student) head(at int) int {
	p := s.holding(at)
	head := p.size
	if !p.free {
		head += 2
	}
	if p == s.heap[0] || !s.holding(at-1).free {
		head++
	}
	return head
}

func (s *student) place(at int) string {
	p := s.holding(at)
	if p.name != "" {
		return p.name
	} else if p.size < 256 {
		return fmt.Sprint("small ", p.size/8)
	}
	return fmt.Sprint("tree ", slices.IndexFunc(s.treeStarts, func(start int) bool { return start > p.size })-1)
}

func (s *student) bin(p *part) {
	s.clock++
	p.name, p.binnedAt = "", s.clock
}

// cut returns the rest, which keeps the name, or nil.
func (s *student) cut(p *part, need int) (rest *part) {
	if p.size-need >= s.least {
		rest = &part{at: p.at + need, size: p.size - need, name: p.name, free: true}
		s.heap, p.size = slices.Insert(s.heap, slices.Index(s.heap, p)+1, rest), need
		if rest.name == "" {
			s.bin(rest)
		}
	}
	p.name, p.free = "new", false
	return rest
}

func (s *student) malloc(need int) *part {
	var best *part
	for _, p := range s.heap {
		if p.name == "" && p.size >= need && (best == nil || p.size < best.size || p.size == best.size && p.binnedAt > best.binnedAt) {
			best = p
		}
	}
	dv, isSmall := s.named("dv"), need < 256
	switch {
	case isSmall && best != nil && best.size <= need+8 && best.size < 256:
	case dv.size >= need && (isSmall || best == nil || dv.size <= best.size):
		best = dv
	case best == nil:
		best = s.named("top")
	}
	if rest := s.cut(best, need); rest != nil && rest.name == "" && isSmall {
		s.bin(dv)
		rest.name = "dv"
	}
	return best
}

func (s *student) release(p *part) {
	p.free = true
	s.bin(p)
	for i := slices.Index(s.heap, p) + 1; i >= max(1, slices.Index(s.heap, p)); i-- {
		if low, high := s.heap[i-1], s.heap[i]; low.free && high.free {
			*p = part{low.at, low.size + high.size, max(low.name, high.name), true, s.clock} // "top" > "dv" > ""
			s.heap = slices.Replace(s.heap, i-1, i+1, p)
		}
	}
}

func (s *student) realloc(p *part, need int) *part {
	i := slices.Index(s.heap, p)
	switch next := s.heap[i+1]; {
	case p.size >= need:
		if tail := s.cut(p, need); tail != nil {
			s.release(tail)
		}
	case next.free && p.size+next.size >= need && (next.name == "top" || s.growsIntoAny):
		p.size, p.name = p.size+next.size, next.name
		s.heap = slices.Delete(s.heap, i+1, i+2)
		s.cut(p, need)
	default:
		defer s.release(p)
		return s.malloc(need)
	}
	return p
}
