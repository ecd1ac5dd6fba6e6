package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/explain"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay/heapprofile"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay/study"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// defaultMaxProcesses is a limit because the results of all are held until the end.
const defaultMaxProcesses = 100_000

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
		Short: "Run a recorded trace: what is never freed, and where the heap's bytes go",
		Long: `Run the calls of a real program on the simulated heap. Report its bad frees, the
blocks still allocated at its end, who holds the memory at its peak, and what
every byte of the heap is used for.

A trace comes from "heapsim record", glibc's mtrace, valgrind --trace-malloc=yes
or a malloc lab. It may be gzipped; "-" is standard input.

The exit status is 0 if all is clean, 1 for findings, and 2 for bad usage or
input, or a request that the heap has no room for. With --min-arena it is 0 when
there is an answer.`,
		Example: `  heapsim replay app.trace
  heapsim replay --dlmalloc 2.8.6 --bits 64 --min-arena app.mtrace
  heapsim replay --pprof heap.pb.gz app.trace`,
		Args: atLeastOne("a trace"),
		PreRun: func(cmd *cobra.Command, _ []string) {
			if cmd.Flags().Changed("max-processes") {
				flags.trace.MaxGenerations = flags.maxProcesses
			}
		},
		RunE: a.interruptible(func(ctx context.Context, args []string) error {
			if err := heapprofile.Kind.Check(flags.pprof); err != nil {
				return err
			}
			if flags.pprof != "" && len(args) > 1 {
				return errors.New("--pprof writes the profile of one trace; give only one")
			}
			return a.eachInput(args, flags.json, func(name string) error { return a.replay(ctx, name, &flags) })
		}),
	}
	addExplainFlag(cmd, &flags.explain)
	cmd.Flags().BoolVar(&flags.json, "json", false, "print one JSON object for each input")
	cmd.Flags().BoolVar(&flags.all, "all", false, "show every finding, table and bin, and each process in full")
	cmd.Flags().BoolVar(&flags.minArena, "min-arena", false, "find the smallest heap that serves the trace, with mmap and without")
	cmd.Flags().StringVar(&flags.pprof, "pprof", "", "write a heap profile for \"go tool pprof\" to `FILE`")
	trackerSettings := []string{"raw", "quarantine", "stack-depth", "history", "max-findings", "stop-at", "ignore"}
	addSettingFlags(cmd, &flags.chosen, slices.Concat(heapSettings, trackerSettings)...)
	addTraceFlags(cmd, &flags.trace)
	cmd.Flags().IntVar(&flags.maxProcesses, "max-processes", defaultMaxProcesses, "replay at most `N` processes of a trace")
	return cmd
}

// replayRun is the replay of one input, which may have several processes.
type replayRun struct {
	*app
	flags *replayFlags
	out   io.Writer // standard error, if the profile takes standard output
	text  report.Text
	// explained has what --explain says of each process, unless that is printed at once.
	explained map[*trace.Calls]*strings.Builder
}

func (a *app) replay(ctx context.Context, name string, flags *replayFlags) error {
	input, err := files.Open(name, a.stdin)
	if err != nil {
		return err
	}
	defer input.Close()
	flags.trace.AllProcesses = true
	reader, err := flags.trace.newReader(input, input)
	if err != nil {
		return err
	}
	defer reader.Close()
	r := &replayRun{app: a, flags: flags, out: a.out, text: report.Text{Style: a.style, All: flags.all}, explained: map[*trace.Calls]*strings.Builder{}}
	if flags.pprof == "-" {
		r.out, r.text.Style = a.stderr, style.For(a.stderr)
	}
	studies, err := r.study(ctx, input, reader)
	if err != nil {
		return err
	}
	if flags.json {
		err = r.writeJSON(studies)
	} else {
		r.writeText(studies)
	}
	for _, s := range studies {
		r.judge(s)
	}
	if all := reader.Processes(); flags.trace.PID == 0 && len(all) > max(flags.maxProcesses, 1) {
		a.complain(fmt.Errorf("%s: the processes from %d on are not replayed, as there are %d; raise --max-processes, or pick one with --pid",
			input.Name, all[max(flags.maxProcesses, 1)].PID, len(all)))
	}
	return err
}

// study does all the work that takes time.
func (r *replayRun) study(ctx context.Context, input *files.Input, reader *trace.Reader) ([]*study.Study, error) {
	flags := r.flags
	progress := r.startProgress(flags.explain == explain.Off)
	defer progress.stop()
	progress.reading("replaying", input)
	options := study.Options{Chosen: flags.chosen, EveryLeak: flags.all || flags.json, MaxProcesses: max(flags.maxProcesses, 1)}
	if flags.explain != explain.Off {
		options.Watch = r.narrate
	}
	studies, err := study.Make(ctx, reader.Keep(), options)
	for i := 0; flags.minArena && i < len(studies) && err == nil; i++ {
		progress.doing("finding the smallest heap")
		err = studies[i].FindMinArena(ctx)
	}
	if err != nil || flags.pprof == "" {
		return studies, err
	}
	peak, halfway := studies[0].PeakStep()
	return studies, files.Write(flags.pprof, r.app.out, heapprofile.Kind, func(w io.Writer) error {
		return heapprofile.Write(ctx, w, studies[0].Calls, peak, halfway)
	})
}

func (r *replayRun) narrate(calls *trace.Calls, m *machine.Machine) {
	printer := &explain.Printer{Out: r.out, Style: r.text.Style, Level: r.flags.explain}
	if r.flags.json || calls.Index > 0 {
		r.explained[calls] = new(strings.Builder)
		printer.Out = r.explained[calls]
	}
	if r.flags.json {
		printer.Style = style.Style{}
	}
	printer.Watch(m)
}

// judge sets the exit status, once a study is written.
func (r *replayRun) judge(s *study.Study) {
	switch {
	case r.flags.minArena && (s.MinArena == nil || s.MinArena.Size != 0):
	case s.Refusal != nil:
		r.complain(s.Refusal)
	case r.flags.minArena:
		r.complain(fmt.Errorf("%s: no heap serves this trace", s.Outcome.File))
	case !s.Outcome.Clean():
		r.worsen(statusFindings)
	}
}

func (r *replayRun) writeText(studies []*study.Study) {
	for i, s := range studies {
		if text := r.explained[s.Calls]; text != nil {
			fmt.Fprint(r.out, text)
		}
		if r.flags.explain != explain.Off {
			fmt.Fprintln(r.out)
		}
		if s.Process.PID != 0 && (len(studies) > 1 || r.flags.trace.PID != 0 || s.Process.Ending != "") {
			fmt.Fprint(r.out, r.text.Style.Strong(style.Paragraph("", describeProcess(s.Process))), "\n")
		}
		s.WriteText(r.out, r.text, i == 0 || r.flags.all)
		if len(studies) == 1 {
			return
		}
		fmt.Fprintln(r.out)
	}
	fmt.Fprintln(r.out, r.text.Style.Strong("Each process (--pid shows one in full)"))
	for _, s := range studies {
		fmt.Fprintf(r.out, "  %-8d %s\n", s.Process.PID, r.text.Verdict(&s.Outcome))
	}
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
func (r *replayRun) writeJSON(studies []*study.Study) error {
	var others []json.RawMessage
	for _, s := range studies[1:] {
		var object bytes.Buffer
		if err := s.WriteJSON(&object, r.explanation(s)...); err != nil {
			return err
		}
		others = append(others, object.Bytes())
	}
	members := r.explanation(studies[0])
	if len(others) > 0 {
		members = append(members, report.Member{Key: "other_processes", Value: others})
	}
	return studies[0].WriteJSON(r.out, members...)
}

func (r *replayRun) explanation(s *study.Study) []report.Member {
	if text := r.explained[s.Calls]; text != nil {
		return []report.Member{{Key: "output", Value: text.String()}}
	}
	return nil
}
