package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/explain"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay/study"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// defaultMaxProcesses is a limit because each process takes a reading of the whole trace.
const defaultMaxProcesses = 1000

// A profile starts with the first of its sample types, in protobuf.
var profileKind = files.NewKind("a pprof profile", `^\n\x04\x08\x01\x10\x02`)

type replayFlags struct {
	chosen              []machine.Choice
	trace               traceFlags
	json, all, minArena bool
	explain             int
	pprof               string
	maxProcesses        int
}

func (a *app) replayCommand() *cobra.Command {
	var flags replayFlags
	cmd := &cobra.Command{
		Use:   "replay FILE...",
		Short: "Run a recorded trace: what leaks, and where the heap's bytes go",
		Long: `Run the calls of a real program on the simulated heap. Report its leaks and bad
frees, how much heap it needs, and what every byte of that is used for.

A trace comes from "heapsim record", glibc's mtrace, valgrind --trace-malloc=yes
or a malloc lab. It may be gzipped; "-" is standard input.

The exit status is 0 if all is clean, 1 for findings, and 2 for bad usage or
input, or a request that the arena has no room for.`,
		Example: `  heapsim replay app.trace
  heapsim replay --dlmalloc 2.8.6 --bits 64 --min-arena app.mtrace
  heapsim replay --pprof heap.pb.gz app.trace`,
		Args: atLeastOne("a trace"),
		RunE: a.interruptible(func(ctx context.Context, args []string) error {
			if flags.pprof != "" && len(args) > 1 {
				return errors.New("--pprof writes the profile of one trace; give only one")
			}
			if err := profileKind.Check(flags.pprof); err != nil {
				return err
			}
			return a.eachInput(args, flags.json, func(name string) error { return a.replay(ctx, name, &flags) })
		}),
	}
	addExplainFlag(cmd, &flags.explain)
	cmd.Flags().BoolVar(&flags.json, "json", false, "print one JSON object for each input")
	cmd.Flags().BoolVar(&flags.all, "all", false, "show every finding and bin, and each process in full")
	cmd.Flags().BoolVar(&flags.minArena, "min-arena", false, "find how small an arena still serves the trace")
	cmd.Flags().StringVar(&flags.pprof, "pprof", "", "write a heap profile for \"go tool pprof\" to `FILE`")
	addSettingFlags(cmd, &flags.chosen, "dlmalloc", "bits", "align", "footers", "arena", "fit", "guard", "raw",
		"quarantine", "stack-depth", "history", "max-findings", "stop-at", "ignore")
	addTraceFlags(cmd, &flags.trace)
	cmd.Flags().IntVar(&flags.maxProcesses, "max-processes", defaultMaxProcesses, "replay at most `N` processes of a trace")
	return cmd
}

// replayRun is the replay of one input, which may have several processes.
type replayRun struct {
	*app
	flags     *replayFlags
	input     *rereadable
	text      report.Text
	explained strings.Builder // under --json, what --explain says of the present process
}

func (a *app) replay(ctx context.Context, name string, flags *replayFlags) error {
	input, err := a.openTrace(name)
	if err != nil {
		return err
	}
	defer input.Close()
	r := &replayRun{app: a, flags: flags, input: input, text: report.Text{Style: a.style, All: flags.all}}
	first, err := r.study(ctx, flags.trace.PID, flags.pprof)
	if err != nil {
		return err
	}
	defer first.Close()
	var others, skipped []trace.Process
	if flags.trace.PID == 0 && len(first.Processes) > 1 {
		limit := min(max(flags.maxProcesses, 1), len(first.Processes))
		others, skipped = first.Processes[1:limit], first.Processes[limit:]
	}
	if flags.json {
		err = r.writeJSON(ctx, first, others)
	} else {
		err = r.writeText(ctx, first, others)
	}
	if err == nil && len(skipped) > 0 {
		a.complain(fmt.Errorf("%s: the processes from %d on are not replayed, as there are %d; raise --max-processes, or pick one with --pid",
			input.Name, skipped[0].PID, len(first.Processes)))
	}
	return err
}

// study replays one process, and writes its profile if given a name for it.
func (r *replayRun) study(ctx context.Context, pid int, profile string) (*study.Study, error) {
	settings, err := replay.Settings(r.flags.chosen)
	if err != nil {
		return nil, err
	}
	traceOptions := r.flags.trace
	traceOptions.PID = pid
	reader, err := r.input.reader(traceOptions)
	if err != nil {
		return nil, err
	}
	progress := r.startProgress(r.flags.explain == explain.Off)
	defer progress.stop()
	progress.reading("replaying", r.input.Input)
	s, err := study.Make(ctx, r.input.Name, reader, study.Options{
		Settings: settings, EveryLeak: r.flags.all || r.flags.json, WholeTape: r.flags.minArena || profile != "", OnMachine: r.narrate,
	})
	if err != nil {
		return nil, err
	}
	if r.flags.minArena {
		s.MinArena, err = s.Tape.FindMinArena(ctx, settings, func(arena uint64) { progress.doing("trying an arena of " + humanize.IBytes(arena)) })
	}
	if err == nil && profile != "" {
		err = files.Write(profile, r.out, profileKind, func(w io.Writer) error { return s.Tape.WriteProfile(ctx, w) })
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (r *replayRun) narrate(m *machine.Machine) {
	printer := &explain.Printer{Out: r.out, Style: r.style, Level: r.flags.explain}
	if r.flags.json {
		printer.Out, printer.Style = &r.explained, style.Style{}
	}
	if printer.Level != explain.Off {
		printer.Watch(m)
	}
}

// judge sets the exit status, once a study is written.
func (r *replayRun) judge(s *study.Study) {
	if s.Refusal != nil {
		r.complain(s.Refusal)
	} else if !s.Outcome.Clean() {
		r.worsen(statusFindings)
	}
}

// eachStudy passes the study of each process to write.
func (r *replayRun) eachStudy(ctx context.Context, processes []trace.Process, write func(*study.Study) error) error {
	for _, process := range processes {
		s, err := r.study(ctx, process.PID, "")
		if err != nil {
			return err
		}
		s.Close()
		if err := write(s); err != nil {
			return err
		}
		r.judge(s)
	}
	return nil
}

func (r *replayRun) writeText(ctx context.Context, first *study.Study, others []trace.Process) error {
	var verdicts strings.Builder
	write := func(s *study.Study) error {
		if r.flags.explain != explain.Off {
			fmt.Fprintln(r.out)
		}
		if s.Process.PID != 0 && (len(s.Processes) > 1 || s.Process.Ending != "") {
			fmt.Fprint(r.out, r.style.Strong(study.Fold("", describeProcess(s.Process))), "\n")
		}
		if s == first || r.flags.all {
			s.WriteText(r.out, r.text)
		} else {
			s.WriteBrief(r.out, r.text)
		}
		if len(others) > 0 {
			fmt.Fprintln(r.out)
			fmt.Fprintf(&verdicts, "  %-8d %s\n", s.Process.PID, r.text.Verdict(&s.Outcome))
		}
		return nil
	}
	_ = write(first)
	r.judge(first)
	if err := r.eachStudy(ctx, others, write); err != nil || len(others) == 0 {
		return err
	}
	fmt.Fprintln(r.out, r.style.Strong("Each process (--pid shows one in full)"))
	fmt.Fprint(r.out, verdicts.String())
	return nil
}

func describeProcess(p trace.Process) string {
	text := fmt.Sprintf("Process %d", p.PID)
	if p.Parent != 0 {
		text += fmt.Sprintf(", forked from %d", p.Parent)
	}
	if p.Command != "" {
		text += fmt.Sprintf(": %.160s", p.Command)
	}
	if p.Ending != "" {
		text += " (" + p.Ending + ")"
	}
	return words.Printable(text)
}

// writeJSON writes the first process's object, with the others inside it.
func (r *replayRun) writeJSON(ctx context.Context, first *study.Study, others []trace.Process) error {
	members := r.takeExplanation()
	var objects []json.RawMessage
	err := r.eachStudy(ctx, others, func(s *study.Study) error {
		var object bytes.Buffer
		err := s.WriteJSON(&object, r.takeExplanation()...)
		objects = append(objects, object.Bytes())
		return err
	})
	if err != nil {
		return err
	}
	if len(objects) > 0 {
		members = append(members, report.Member{Key: "other_processes", Value: objects})
	}
	defer r.judge(first)
	return first.WriteJSON(r.out, members...)
}

func (r *replayRun) takeExplanation() []report.Member {
	defer r.explained.Reset()
	if r.flags.explain == explain.Off {
		return nil
	}
	return []report.Member{{Key: "output", Value: r.explained.String()}}
}
