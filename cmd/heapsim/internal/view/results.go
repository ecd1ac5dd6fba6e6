package view

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/tracker"
)

// How much of a run's results a page lists.
const (
	mostFindings = 500
	mostOutput   = 1 << 20
	mostPrints   = 5000
)

// results is what the recorder keeps for the findings and the output.
type results struct {
	mistakes int // seen in steps
	failures int // of expect, listed so far
	omitted  int
	born     map[uint64]int // the call that placed each block, by ID
	printing strings.Builder
	printed  int
}

// list adds a finding. Those in the recorded calls have an allowance of their own.
func (r *recorder) list(f finding) {
	if room := mostFindings - len(r.Findings); room <= 0 || f.Call < r.First && room <= mostFindings/2 {
		r.omitted++
		return
	}
	f.Message = words.Printable(f.Message)
	r.Findings = append(r.Findings, f)
}

func where(site tracker.Site) string {
	if len(site) == 0 {
		return ""
	}
	frame := site.Top()
	if frame.File != "" {
		frame.File = filepath.Base(frame.File) // the panels are narrow
	}
	return words.Printable(frame.String())
}

func (r *recorder) noteFindings(findings []tracker.Finding) {
	r.mistakes += len(findings)
	for _, f := range findings {
		r.list(finding{string(f.Kind), f.Message, where(f.At), r.calls, uint64(cmp.Or(f.Block.Addr, f.Addr))})
	}
}

// noteFailures lists those that are new since the last call.
func (r *recorder) noteFailures(failures []report.Failure) {
	for _, f := range failures[r.failures:] {
		r.list(finding{Kind: "expect failed", Message: f.Message, Where: where(f.At), Call: r.calls})
	}
	r.failures = len(failures)
}

// Write takes what a script prints.
func (r *recorder) Write(text []byte) (int, error) {
	if r.printed >= mostOutput || r.calls < r.First-1 || r.calls > r.wanted.Last {
		return len(text), nil
	}
	if n := len(r.Output); n == 0 || r.Output[n-1].Call != r.calls {
		r.printing = strings.Builder{}
		r.Output = append(r.Output, printed{Call: r.calls})
	}
	r.printing.Write(text[:min(len(text), mostOutput-r.printed)])
	if r.printed += len(text); r.printed >= mostOutput || len(r.Output) == mostPrints {
		r.printed = mostOutput
		r.printing.WriteString("\n... the page has no room for more output; `heapsim run` prints it all\n")
	}
	r.Output[len(r.Output)-1].Text = r.printing.String()
	return len(text), nil
}

// finish completes the recording of a run that ended with cause, which may be nil.
func (r *recorder) finish(outcome *report.Outcome, cause error) (*Recording, error) {
	if r.calls < r.First && r.First > 1 {
		return nil, cmp.Or(cause, fmt.Errorf("%s: there is no call %d; the run has %s", r.file, r.First, words.Count(r.calls, "call")))
	}
	r.noteEnding(outcome)
	r.reel = cmp.Or(r.reel, r.next)
	r.packReel()
	if r.err != nil {
		cause = fmt.Errorf("%s: %w", r.file, r.err)
	}
	if cause != nil {
		r.Fault = &fault{Text: words.PrintableLines(cause.Error())}
		if located, ok := errors.AsType[*script.Error](cause); ok {
			r.Fault.Line = located.Line
		}
	}
	r.Clean, r.Verdict = outcome.Clean(), report.Text{}.Verdict(outcome)
	r.Statistics = outcome.Report.Stats.String()
	if r.omitted > 0 {
		r.Omitted = fmt.Sprintf("… and %s more, which the terminal's report has.", words.Comma(r.omitted))
	}
	return &r.Recording, cause
}

// noteEnding lists what only came to light when the run was over.
func (r *recorder) noteEnding(outcome *report.Outcome) {
	late := outcome.Report.Mistakes[min(r.mistakes, len(outcome.Report.Mistakes)):]
	r.noteFindings(late)
	if len(late) > 0 && r.reel != nil && r.Last == r.calls {
		last := &r.reel.Calls[len(r.reel.Calls)-1]
		for _, f := range late {
			r.board.blame(f)
		}
		text := fmt.Sprintf("the run is over, and a last check has %s", words.Count(len(late), "more finding"))
		last.Decisions = append(last.Decisions, decision{Text: text, Mistake: true, Changes: r.board.take()})
	}
	r.noteFailures(outcome.Failures)
	if stop := outcome.Stopped; stop != nil {
		r.list(finding{Kind: "stopped", Message: stop.Message, Where: where(stop.At), Call: r.calls})
	}
	for _, group := range outcome.Report.Groups {
		block := group.First
		message := block.String() + " was never freed"
		if group.Blocks > 1 {
			message += fmt.Sprintf(", nor %s more from there: %s in all", words.Comma(group.Blocks-1), words.Count(group.Bytes, "byte"))
		}
		if block.Reach != 0 {
			message += fmt.Sprintf(" (%v)", block.Reach)
		}
		r.list(finding{Kind: string(tracker.Leak), Message: message, Call: r.born[block.ID], Addr: uint64(block.Addr)})
	}
}
