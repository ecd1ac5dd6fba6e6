// Package study replays the processes of a trace, and answers what their author
// wants to know: what is never freed, how much heap each needs, who holds it,
// and where the rest went.
//
// A first player streams the calls. It notes only the moment of the peak, since a
// walk of the heap at every new peak would take quadratic time. A second player
// follows with the kept calls, stops at that moment, and takes the account. While
// the heap is small, it sets out before the first is done.
//
// A child that goes on from its parent's heap is studied when the parent's first
// player comes to the fork, on a copy of its machine.
package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay/account"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/timeline"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/decision"
	"github.com/heapsim/heapsim/tracker"
)

// Options say how to make studies.
type Options struct {
	Chosen       []machine.Choice
	EveryLeak    bool // describe each block that is left, and not just the sites
	MaxProcesses int  // 0 for all that the reader keeps
	// Watch, if set, gets the first player's machine for each process.
	Watch func(*trace.Calls, *machine.Machine)
	// Finished, if set, gets the study of each process but the followed one, as soon
	// as it is made. Only the sum of its leaks is kept after that, since each child
	// may inherit millions.
	Finished func(*Study) error
}

// A Study is the result of one process.
type Study struct {
	Calls    *trace.Calls
	Process  trace.Process    // zero if the format knows of none
	Settings machine.Settings // with the defaults filled in
	Outcome  report.Outcome
	Refusal  *replay.Refusal // why the replay ended early, if the heap ran out
	MinArena *replay.MinArena

	measures
	columns   []column // all that is kept of the timeline
	allocator string
	notes     []string
	leftSizes []account.Group               // of the blocks that are left, if there are many and no sites
	served    *[decision.SourceCount]uint64 // nil unless the allocator is a sourceCounter
}

// A sourceCounter is an allocator that counts how it has served requests.
type sourceCounter interface {
	Served() [decision.SourceCount]uint64
}

// Make replays the followed process and any others that the reader keeps. It
// returns their studies in the order of [trace.Reader.Processes].
func Make(ctx context.Context, calls *trace.Calls, options Options) (studies []*Study, err error) {
	var last []machine.Choice
	unwatched := options
	if options.Watch != nil { // until it is known which machine has room
		unwatched.Watch, unwatched.Finished = nil, nil
	}
	_ = replay.WithRoom(options.Chosen, func(chosen []machine.Choice) error {
		last = chosen
		if studies, err = makeAll(ctx, calls, chosen, unwatched); err != nil {
			return err
		}
		if i := slices.IndexFunc(studies, func(s *Study) bool { return s.Refusal != nil }); i >= 0 {
			return studies[i].Refusal
		}
		return nil
	})
	if err == nil && options.Watch != nil {
		studies, err = makeAll(ctx, calls, last, options)
	}
	if err != nil {
		return nil, err
	}
	if len(last) > len(options.Chosen) {
		h, cause := studies[0].Settings.Heap, "is too small"
		if h.Arena < heap.DefaultArena {
			cause = "for each process is more than this host allows"
		}
		studies[0].note("the default arena %s, so this is a %d-bit machine with %s", cause, h.Bits, humanize.IBytes(h.Arena))
	}
	return studies, nil
}

// shared is what the runs of all processes have in common.
type shared struct {
	Options
	ctx      context.Context
	file     string
	settings machine.Settings
	source   func(file string, line int) string
	studies  []*Study
}

func makeAll(ctx context.Context, calls *trace.Calls, chosen []machine.Choice, options Options) ([]*Study, error) {
	settings, err := replay.Settings(chosen)
	if err != nil {
		return nil, err
	}
	var sources tracker.Sources
	sources.Add(calls.Reader.Name, "") // the program's source is quoted, but not the trace
	all := &shared{Options: options, ctx: ctx, file: calls.Reader.Name, settings: settings, source: sources.Line}
	if err := all.study(calls, nil); err != nil {
		return nil, err
	}
	for _, other := range calls.Others() {
		if err := all.study(other, nil); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(all.studies, func(a, b *Study) int { return a.Calls.Index - b.Calls.Index })
	return all.studies, nil
}

// playersPerRun counts the first and the second.
const playersPerRun = 2

// A run is a study being made.
type run struct {
	*Study
	*shared
	parent        *run // nil if the process starts with an empty heap
	first, second *replay.Player
	forkStep      uint64 // the last step that is the parent's
	childErr      error

	following    sync.WaitGroup // has the second player, while it runs by itself
	secondIsBusy atomic.Bool

	lastExec    int    // its line
	earlierPeak uint64 // footprint
}

func (all *shared) study(calls *trace.Calls, parent *run) (err error) {
	if all.MaxProcesses != 0 && calls.Index >= all.MaxProcesses {
		return nil
	}
	r := &run{Study: &Study{Calls: calls}, shared: all, parent: parent}
	if parent != nil {
		r.measures, r.forkStep = parent.measures, parent.first.Steps
		r.timeline = parent.timeline.Clone()
	}
	if r.first, err = r.newPlayer(all.settings, calls.All()); err != nil {
		return err
	}
	defer r.close()
	if all.Watch != nil {
		all.Watch(calls, r.first.Machine)
	}
	ending := r.first.Run(all.ctx, r.afterStep)
	if err := cmp.Or(r.childErr, r.conclude(ending)); err != nil {
		return err
	}
	if err := r.accountForPeak(); err != nil {
		return err
	}
	r.columns, r.timeline = columnsOf(&r.timeline), timeline.Timeline{}
	if all.studies = append(all.studies, r.Study); calls.Index > 0 && all.Finished != nil {
		defer sumUpLeaks(r.Outcome.Report)
		return all.Finished(r.Study)
	}
	return nil
}

func sumUpLeaks(r *tracker.Report) {
	var sum tracker.LeakGroup
	for _, group := range r.Groups {
		sum.Blocks, sum.Bytes = sum.Blocks+group.Blocks, sum.Bytes+group.Bytes
	}
	if r.Leaks = nil; sum.Blocks > 0 {
		r.Groups = []tracker.LeakGroup{sum}
	}
}

func (r *run) newPlayer(settings machine.Settings, cursor *trace.Cursor) (*replay.Player, error) {
	if r.parent != nil {
		arenas := uint64(1)
		for ancestor := r.parent; ancestor != nil; ancestor = ancestor.parent {
			arenas += playersPerRun
		}
		if !replay.HostHolds(arenas * r.parent.first.Machine.Settings.Heap.Arena) {
			return nil, fmt.Errorf("%s: %w", r.file, replay.ErrTooManyArenas)
		}
		return r.parent.first.Fork(cursor)
	}
	m, err := machine.New(r.file, settings)
	if err != nil {
		return nil, err
	}
	return replay.NewPlayer(r.file, cursor, m), nil
}

func (r *run) close() {
	r.following.Wait()
	closePlayer(&r.first)
	closePlayer(&r.second)
}

func closePlayer(player **replay.Player) {
	if *player != nil {
		(*player).Machine.Close()
		*player = nil
	}
}

func (r *run) afterOtherStep(c *trace.Call) {
	switch {
	case c.Op == trace.Spawn && r.childErr == nil:
		r.childErr = r.study(r.Calls.Child(c), r)
	case c.Op == trace.Exec:
		r.lastExec, r.earlierPeak = c.Line, max(r.earlierPeak, r.peak.footprint)
		r.measures = measures{start: r.first.Steps}
	}
}

// conclude takes the findings, given how the first player ended.
func (r *run) conclude(ending error) error {
	m := r.first.Machine
	r.Settings, r.allocator = m.Settings, m.Heap.Describe().Name
	if counter, ok := m.Heap.(sourceCounter); ok {
		r.served = new(counter.Served())
	}
	if err := r.Calls.Fill(r.ctx); err != nil {
		return err
	}
	r.Process, r.end.snapshot = r.Calls.Process(), r.takeSnapshot(r.first)

	// Describing every block that is left can take longer than the replay.
	const groupsOnAScreen = 32
	var leaks tracker.ReportOptions
	if !r.EveryLeak {
		leaks.LargestGroups = groupsOnAScreen
	}
	outcome, err := r.first.Outcome(ending, r.Process.Crash, leaks)
	if r.Refusal, _ = errors.AsType[*replay.Refusal](err); r.Refusal != nil {
		outcome.Stopped = &report.Failure{Message: whyRefused(r.Refusal, r.end.Account, m.Heap.Describe().Noun), At: r.Refusal.Site}
	} else if err != nil {
		return err
	}
	outcome.Source = r.source
	r.Outcome = *outcome
	r.addNotes()
	return nil
}

func (r *run) addNotes() {
	if r.lastExec != 0 {
		r.note("line %d starts another program, so the figures start again; the footprint had peaked at %s", r.lastExec, humanize.IBytes(r.earlierPeak))
	}
	// Fewer groups than this are all in the list of findings.
	const manyGroups = 16
	switch groups := r.Outcome.Report.Groups; {
	case r.hasSites() && len(groups) > 0 && groups[0].First.AllocatedAt.Top().Line == 0:
		r.note("the site with most still allocated has no source line: %s", r.Calls.Reader.LineAdvice())
	case !r.hasSites() && len(groups) >= manyGroups && len(r.settings.Ignore) == 0:
		r.leftSizes = r.end.holders
	}
	r.notes = append(r.notes, r.Calls.Notes()...)
	if failed := r.first.Failed.FailedCalls; failed > 0 {
		r.note("counted, but not replayed: %s that failed in the recorded program", words.Count(failed, "call"))
	}
}

func (s *Study) hasSites() bool {
	format := s.Calls.Reader.Format
	return format != trace.Course && format != trace.Valgrind
}

func (s *Study) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(s.notes, text) {
		s.notes = append(s.notes, text)
	}
}

// FindMinArena adds how little memory serves the process.
func (s *Study) FindMinArena(ctx context.Context) (err error) {
	if s.Calls.NeedsParent() {
		s.note("`--min-arena --pid %d` finds the smallest heap for this process", s.Process.PID)
		return nil
	}
	settings := s.Settings
	settings.Heap.Arena = heap.DefaultArena
	s.MinArena, err = replay.FindMinArena(ctx, s.Calls, settings)
	return err
}

// Utilization is the malloc lab's measure: peak live bytes over peak footprint.
func Utilization(peakBytes, peakFootprint uint64) float64 { return share(peakBytes, peakFootprint) }

func share(part, whole uint64) float64 { return float64(part) / float64(max(whole, 1)) }
