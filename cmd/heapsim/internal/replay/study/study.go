// Package study replays one process of a trace, and answers what its author
// wants to know: what leaks, how much heap it needs, and where the rest went.
//
// The first run streams. It notes only the moment of the peak, since a walk of
// the heap at every new peak would take quadratic time. A second run, from the
// tape, stops at that moment and takes the account.
package study

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay/account"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/decision"
	"github.com/heapsim/heapsim/tracker"
)

// Options say how to make a study.
type Options struct {
	Settings  machine.Settings
	EveryLeak bool // describe each leaked block, and not just the sites
	WholeTape bool // read the trace to its end, even if the heap runs out
	// OnMachine, if set, gets the machine of the first run, to watch it.
	OnMachine func(*machine.Machine)
}

// A Study is the result of one process. Close it when done.
type Study struct {
	Outcome   report.Outcome
	Refusal   *replay.Refusal // why the replay ended early, if the heap ran out
	Tape      *replay.Tape
	Process   trace.Process   // zero if the format knows of none
	Processes []trace.Process // all those in the trace
	MinArena  *replay.MinArena

	format    trace.Format
	heap      heap.Options
	allocator string
	notes     []string
	peak, end moment
	peakBytes uint64
	timeline  timeline
	leakSizes leakSizes
	served    [decision.SourceCount]uint64
	inPlace   uint64 // reallocs that kept their address
}

// A moment is the state after a number of calls.
type moment struct {
	calls            uint64
	line             int
	footprint, live  uint64
	halfway          bool // the last call is a realloc, which has not yet freed the old block
	*account.Account      // nil if the heap is damaged
}

// Make replays the process that reader follows.
func Make(ctx context.Context, file string, reader *trace.Reader, options Options) (*Study, error) {
	s := &Study{Tape: replay.NewTape(reader), format: reader.Format()}
	err := s.run(ctx, file, options)
	if err == nil {
		err = s.returnToPeak(ctx, file, options.Settings)
	}
	// Only now, since an exec in the unplayed rest would empty the tape.
	if err == nil && (options.WholeTape || len(reader.Processes()) > 0) {
		err = s.Tape.Fill(ctx)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	s.Processes, s.notes = reader.Processes(), append(s.notes, reader.Notes()...)
	s.Process = reader.Followed()
	if failed := s.Tape.Failed(); failed > 0 {
		s.notes = append(s.notes, "not replayed: "+words.Count(failed, "call")+" that failed in the recorded program")
	}
	return s, nil
}

// Close drops the tape.
func (s *Study) Close() { s.Tape.Close() }

// Utilization is the malloc lab's measure: peak live bytes over peak footprint.
func Utilization(peakBytes, peakFootprint uint64) float64 { return share(peakBytes, peakFootprint) }

func share(part, whole uint64) float64 { return float64(part) / float64(max(whole, 1)) }

func (s *Study) run(ctx context.Context, file string, options Options) error {
	m, err := machine.New(file, options.Settings)
	if err != nil {
		return err
	}
	defer m.Close()
	if options.OnMachine != nil {
		options.OnMachine(m)
	}
	player := replay.NewPlayer(file, s.Tape, m)
	player.OnExec = s.startAgain
	err = player.RunWith(ctx, func(c *trace.Call) { s.measure(player, c) })

	s.Outcome = report.Outcome{File: file, Raw: m.Settings.Raw, Source: sourceOtherThan(file)}
	s.heap, s.allocator = m.Settings.Heap, m.Heap.Describe().Name
	if m.Dlmalloc != nil {
		s.served = m.Dlmalloc.Served()
	}
	s.end.Account = s.accountOf(player)
	s.Refusal, _ = errors.AsType[*replay.Refusal](err)
	if stop, stopped := errors.AsType[*machine.Stop](err); stopped {
		call, _ := player.Last()
		s.Outcome.Stopped = &report.Failure{Message: stop.Error(), At: m.Tracker.Frames(call.Site)}
	} else if s.Refusal != nil {
		s.Outcome.Stopped = &report.Failure{Message: whyRefused(s.Refusal, s.end.Account), At: s.Refusal.Site}
	} else if err != nil {
		return err
	}

	// Describing every leaked block can take longer than the replay.
	const groupsOnAScreen = 32
	liveBlocksLeak := err == nil && !m.Settings.Raw && len(m.Settings.Ignore) == 0
	leaks := tracker.ReportOptions{Unfinished: err != nil}
	if !options.EveryLeak {
		leaks.LargestGroups = groupsOnAScreen
	}
	s.Outcome.Report = player.Report(leaks)
	hasSites := s.format != trace.Course && s.format != trace.Valgrind
	if groups := s.Outcome.Report.Groups; hasSites && len(groups) > 0 && groups[0].First.AllocatedAt.Top().Line == 0 {
		s.notes = append(s.notes, "the largest leak has no source line: build with -g and, if the program of an mtrace log has moved, give --binary")
	}
	if liveBlocksLeak && !hasSites && len(s.Outcome.Report.Groups) >= manyLeaks {
		s.leakSizes = sizesOf(player)
	}
	return nil
}

// sourceOtherThan quotes the program's source, but not the trace.
func sourceOtherThan(traceFile string) func(string, int) string {
	var sources tracker.Sources
	sources.Add(traceFile, "")
	return sources.Line
}

// measure runs after each call. The peak is the fullest of the moments at
// which the footprint is at its largest.
func (s *Study) measure(player *replay.Player, c *trace.Call) {
	if c.Op == trace.Fork || c.Op == trace.Exec {
		return
	}
	h, now := player.Machine.Heap, &s.end
	now.calls, now.line, now.footprint, now.live = now.calls+1, c.Line, h.Footprint(), player.LiveBytes()
	s.peakBytes = max(s.peakBytes, now.live)
	highest := now.footprint
	if largest := h.MaxFootprint(); largest > s.peak.footprint {
		s.peak, highest = *now, largest
		s.peak.footprint, s.peak.halfway = largest, now.footprint < largest && c.Op == trace.Realloc
	} else if now.footprint == largest && (now.live > s.peak.live || s.peak.halfway) {
		s.peak = *now
	}
	s.timeline.add(now.live, highest)
	if call, result := player.Last(); call.Op == machine.Realloc && !call.Ptr.IsNull() && call.Ptr.Addr() == result.Ptr.Addr() {
		s.inPlace++
	}
}

// startAgain forgets the program that an exec replaces.
func (s *Study) startAgain(line int) {
	s.notes = append(s.notes, fmt.Sprintf("line %d starts another program, so the figures start again; the footprint had peaked at %s",
		line, humanize.IBytes(s.peak.footprint)))
	s.peak, s.end, s.peakBytes, s.timeline, s.inPlace = moment{}, moment{}, 0, timeline{}, 0
}

func (s *Study) returnToPeak(ctx context.Context, file string, settings machine.Settings) error {
	if s.peak.calls == s.end.calls && !s.peak.halfway {
		s.peak.Account = s.end.Account
		return nil
	}
	m, err := machine.New(file, s.Tape.Lighter(settings))
	if err != nil {
		return err
	}
	defer m.Close()
	player := replay.NewPlayer(file, s.Tape.Rewound(), m)
	for call := uint64(1); call <= s.peak.calls && err == nil; call++ {
		if call == s.peak.calls && s.peak.halfway {
			err = player.StepHalfway()
		} else if err = ctx.Err(); err == nil {
			_, err = player.Step()
		}
	}
	if err == nil {
		s.peak.Account = s.accountOf(player)
	}
	return err
}

func (s *Study) accountOf(player *replay.Player) *account.Account {
	taken, err := account.Take(player)
	if err != nil && !slices.Contains(s.notes, err.Error()) {
		s.notes = append(s.notes, err.Error())
	}
	return taken
}
