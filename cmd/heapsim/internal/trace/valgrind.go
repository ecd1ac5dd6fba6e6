package trace

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

const (
	maxPending = 512 // above the 500 threads that valgrind allows by default
	pageSize   = 4096
)

// valgrindParser reads the log of valgrind --trace-malloc=yes.
//
// Valgrind writes a call when it starts and " = RESULT" when it returns. In
// between may come an error report, a nested call, the program's output, or
// the calls of other threads and processes. So a line is read as a run of
// prefixes, calls and results, and a call is pending until a result arrives for it.
type valgrindParser struct {
	*Reader
	byPID map[int]*loggedProcess
	// midLine is a process whose last call ended with no newline, so that its next has no prefix.
	midLine *loggedProcess
	tool    string // as its banner names it

	pending   []pendingCall
	ambiguous lineCount // results that more than one process was waiting for
	sizeless  int       // results of valloc
	sawCall   bool
}

type pendingCall struct {
	Call
	by      *loggedProcess
	entered bool // a realloc whose inner malloc has been seen
}

func newValgrindParser(r *Reader) *valgrindParser {
	p := &valgrindParser{Reader: r, byPID: map[int]*loggedProcess{}}
	r.excused = func(_ *blocks, c *Call) bool { // the block may have gone to the wrong process
		return p.ambiguous.count > 0 && c.Line >= p.ambiguous.first
	}
	return p
}

func (p *valgrindParser) parse(line []byte) (err error) {
	var speaker *loggedProcess // whose prefix came last on this line
	prefixed := false          // whether that prefix is what was just read
	for len(line) > 0 {
		if pid, rest := cutPrefix(line); pid != 0 {
			if speaker = p.process(pid); speaker == p.midLine {
				p.midLine = nil
			}
			if line[0] == '=' {
				p.commentary(speaker, rest)
				return nil
			}
			line, prefixed = rest, true
			continue
		}
		if bytes.HasPrefix(line, []byte("= ")) {
			return p.result(speaker, trimLeft(line[1:]))
		}
		if speaker == nil && p.midLine != nil && startsWithCall(line) {
			speaker = p.midLine
		}
		if rest, ok := bytes.CutPrefix(line, usableSizeOfNull); ok && speaker != nil {
			line, p.midLine = trimLeft(rest), speaker
			continue
		}
		if line, err = p.call(speaker, prefixed, line); err != nil {
			return err
		}
		prefixed = false
	}
	return nil
}

// Valgrind writes neither a result nor a newline after this.
var usableSizeOfNull = []byte("malloc_usable_size(0x0)")

func startsWithCall(line []byte) bool {
	var c Call
	_, err := cutCall(line, &c)
	return err == nil && c.Op != 0 || bytes.HasPrefix(line, usableSizeOfNull)
}

// call reads one call, or skips text that is none, and returns what follows.
func (p *valgrindParser) call(speaker *loggedProcess, prefixed bool, text []byte) ([]byte, error) {
	c := Call{Line: p.line}
	rest, err := cutCall(text, &c)
	switch {
	case err != nil && speaker != nil && p.unterminated:
		p.note("the log stops in the middle of line %d", p.line)
		return nil, nil
	case err != nil && speaker != nil:
		return nil, err
	case err == nil && c.Op != 0 && !prefixed && p.absorb(&c):
		return rest, nil
	case err != nil || c.Op == 0 || speaker == nil:
		return p.skipOutput(text), nil
	}

	p.sawCall, p.midLine = true, nil
	if c.Failed {
		p.midLine = speaker
	}
	if c.Op == Free || c.Failed {
		p.complete(speaker, &c, 0)
		return rest, nil
	}
	if len(p.pending) == maxPending {
		p.settle(0, 0)
	}
	p.pending = append(p.pending, pendingCall{Call: c, by: speaker})
	return rest, nil
}

// skipOutput skips the program's own text, but not a result that follows it
// on the same line as its call.
func (p *valgrindParser) skipOutput(text []byte) []byte {
	rest := skipToPrefix(text)
	if last := len(p.pending) - 1; len(rest) == 0 && last >= 0 && p.pending[last].Line == p.line {
		if at := bytes.LastIndex(text, []byte(" = 0x")); at >= 0 {
			return text[at+1:]
		}
	}
	return rest
}

// absorb recognises the malloc inside realloc(NULL, n) and the free inside
// realloc(p, 0), which are not calls of the program's. They have no prefix,
// since their process is in the middle of a line.
func (p *valgrindParser) absorb(inner *Call) bool {
	for i := len(p.pending) - 1; i >= 0; i-- {
		outer := &p.pending[i]
		if outer.Op != Realloc || outer.entered || outer.Address != inner.Address || outer.Size != inner.Size {
			continue
		}
		switch {
		case inner.Op == Malloc:
			outer.entered = true
			return true
		case inner.Op == Free && inner.Address != 0:
			p.settle(i, 0)
			return true
		}
	}
	return false
}

// result gives a returned pointer to the call that waits for it. That is the
// latest, unless several processes wait: then it is the process whose last
// block lies nearest.
func (p *valgrindParser) result(speaker *loggedProcess, text []byte) error {
	if !bytes.HasPrefix(text, []byte("0x")) {
		if last := len(p.pending) - 1; last >= 0 && p.pending[last].Op == Memalign && p.pending[last].Line == p.line {
			p.settle(last, 0) // posix_memalign has refused the alignment
		}
		return nil // a usable size, or the 0 of realloc(p, 0)
	}
	f := fields{rest: text}
	address := f.number("result")
	if err := f.end(); err != nil {
		if speaker == nil {
			return nil
		}
		return err
	}
	if len(p.pending) == 0 {
		p.unannounced(speaker, address)
		return nil
	}
	best, rivals := len(p.pending)-1, false
	for i := best - 1; i >= 0; i-- {
		if by := p.pending[i].by; by != p.pending[best].by {
			rivals = true
			if address != 0 && by.distance(address) < p.pending[best].by.distance(address) {
				best = i
			}
		}
	}
	if rivals {
		p.ambiguous.add(p.line)
	}
	p.settle(best, address)
	return nil
}

// unannounced handles a result with no call, which is all that newer versions
// of valgrind write for valloc. They also repeat the result of reallocarray.
func (p *valgrindParser) unannounced(speaker *loggedProcess, address uint64) {
	if speaker != nil && address != 0 && address%pageSize == 0 && address != speaker.start {
		p.sizeless++
		p.complete(speaker, &Call{Op: Memalign, Align: pageSize, Line: p.line}, address)
	}
}

func (p *valgrindParser) settle(i int, result uint64) {
	waiting := &p.pending[i]
	p.complete(waiting.by, &waiting.Call, result)
	p.pending = slices.Delete(p.pending, i, i+1)
}

func (p *valgrindParser) finish() error {
	for len(p.pending) > 0 {
		p.settle(0, 0)
	}
	if !p.sawCall && p.tool != "" && p.tool != "Memcheck" {
		return fmt.Errorf("this is a log of valgrind's %s tool, with no calls in it; run `valgrind --trace-malloc=yes PROGRAM`, or `heapsim record`", p.tool)
	} else if !p.sawCall {
		return errors.New("this valgrind log has no calls in it; run valgrind with --trace-malloc=yes")
	}
	if p.ambiguous.count > 0 {
		p.note("processes wrote over each other's lines, so %s had to be matched by address; valgrind's --log-file=NAME.%%p and `heapsim record` keep processes apart",
			words.Count(p.ambiguous.count, "result"))
	}
	if p.sizeless > 0 {
		p.note("this version of valgrind does not log the size given to valloc; it is taken as 0 in %s", words.Count(p.sizeless, "call"))
	}
	return nil
}

var toolBanner = regexp.MustCompile(`^(Memcheck|Massif|Helgrind|drd|DHAT|Cachegrind|Callgrind|Lackey|Nulgrind), `)

// commentary reads the things of use in valgrind's own remarks.
func (p *valgrindParser) commentary(speaker *loggedProcess, text []byte) {
	if p.tool == "" && !p.sawCall && toolBanner.Match(text) {
		p.tool = string(toolBanner.FindSubmatch(text)[1])
	} else if command, ok := bytes.CutPrefix(text, []byte("Command: ")); ok {
		p.started(speaker, string(command))
	} else if figures, ok := bytes.CutPrefix(text, []byte("in use at exit: ")); ok {
		var left summary
		if _, err := fmt.Sscanf(string(bytes.ReplaceAll(figures, []byte(","), nil)), "%d bytes in %d", &left.bytes, &left.blocks); err == nil {
			speaker.left = &left
		}
	}
}
