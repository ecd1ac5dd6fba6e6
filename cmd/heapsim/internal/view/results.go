package view

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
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
	groups   map[likeness]int // each group's index in the findings
	printed  int
}

// likeness is what the findings of a group share, as in the terminal's report.
// The calls that the page has are apart, so that a group leads to one of them.
type likeness struct {
	kind          string
	at, allocated tracker.Frame
	recorded      bool
}

// group lists a finding, unless one like it is listed already.
func (r *Recorder) group(f finding, at, allocated tracker.Site) {
	like := likeness{f.Kind, at.Top(), allocated.Top(), r.wanted.has(f.Call)}
	if i, known := r.groups[like]; known {
		first := &r.Findings[i]
		first.More++
		isNewCall := len(first.Again) == 0 || first.Again[len(first.Again)-1] != f.Call
		if isNewCall && r.err == nil && r.First-1 <= f.Call && f.Call <= r.wanted.Last {
			first.Again = append(first.Again, f.Call)
		}
		return
	}
	f.Where, f.place = where(at), r.placeOf(at)
	if r.list(f) {
		r.groups[like] = len(r.Findings) - 1
	}
}

// list adds a finding, if there is room. Those in the recorded calls have an allowance of their own.
func (r *Recorder) list(f finding) (listed bool) {
	if room := mostFindings - len(r.Findings); room <= 0 || f.Call < r.First && room <= mostFindings/2 {
		r.omitted++
		return false
	}
	f.Message = words.Printable(f.Message)
	r.Findings = append(r.Findings, f)
	return true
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

func (r *Recorder) noteFindings(findings []tracker.Finding) {
	r.mistakes += len(findings)
	for _, f := range findings {
		r.group(finding{Kind: string(f.Kind), Message: f.Message, Call: r.calls, Addr: uint64(cmp.Or(f.Block.Addr, f.Addr))}, f.At, f.Block.AllocatedAt)
	}
}

// Failures takes all the failed expects so far. The new ones belong to the latest call.
func (r *Recorder) Failures(failures []report.Failure) {
	for _, f := range failures[r.failures:] {
		r.group(finding{Kind: "expect failed", Message: f.Message, Call: r.calls}, f.At, nil)
	}
	r.failures = len(failures)
}

// Write takes what the run prints.
func (r *Recorder) Write(text []byte) (int, error) {
	if r.printed >= mostOutput || r.calls < r.First-1 || r.calls > r.wanted.Last {
		return len(text), nil
	}
	if n := len(r.Output); n == 0 || r.Output[n-1].Call != r.calls {
		r.Output = append(r.Output, printed{Call: r.calls})
	}
	last := &r.Output[len(r.Output)-1]
	last.Texts = append(last.Texts, string(text[:min(len(text), mostOutput-r.printed)]))
	if r.printed += len(text); r.printed >= mostOutput || len(r.Output) == mostPrints {
		r.printed = mostOutput
		last.Texts = append(last.Texts, "\n... the page has no room for more output; `heapsim run` prints it all\n")
	}
	return len(text), nil
}

// finish completes the recording of a run that ended with cause, which may be nil.
func (r *Recorder) finish(outcome *report.Outcome, cause error) (*Recording, error) {
	if r.calls < r.First && r.First > 1 {
		return nil, cmp.Or(cause, NoSuchCall(r.file, r.First, r.calls))
	}
	r.noteEnding(outcome)
	r.batch = cmp.Or(r.batch, r.next)
	r.packBatch()
	if r.err != nil && !errors.Is(cause, r.err) { // else the driver has said where
		cause = fmt.Errorf("%s: %w", r.file, r.err)
	}
	r.Clean, r.Verdict = outcome.Clean(), report.Text{}.Verdict(outcome)
	if cause != nil {
		r.Fault = &fault{r.FaultLine, words.PrintableLines(cause.Error())}
		const cutShort = "cut short by an error, so leaks were not looked for"
		if r.Clean {
			r.Verdict = cutShort
		} else if outcome.Stopped == nil {
			r.Verdict += "; " + cutShort
		}
	}
	r.Statistics = outcome.Report.Stats.String()
	if r.omitted > 0 {
		r.Omitted = fmt.Sprintf("… and %s more, which the terminal's report has.", words.Comma(r.omitted))
	}
	return &r.Recording, cause
}

// noteEnding lists what only came to light when the run was over.
func (r *Recorder) noteEnding(outcome *report.Outcome) {
	late := outcome.Report.Mistakes[min(r.mistakes, len(outcome.Report.Mistakes)):]
	r.noteFindings(late)
	r.recordLastCheck(late)
	r.Failures(outcome.Failures)
	if stop := outcome.Stopped; stop != nil {
		r.group(finding{Kind: "stopped", Message: stop.Message, Call: r.calls}, stop.At, nil)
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
		r.list(finding{Kind: string(tracker.Leak), Message: message, Call: r.bornAt(block.Addr), Addr: uint64(block.Addr), place: r.placeOf(block.AllocatedAt)})
	}
}
