package cli

import (
	"bufio"
	"cmp"
	"context"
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
	"github.com/heapsim/heapsim/cmd/heapsim/internal/spool"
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
	// The first process is written first but ends last, so the others' reports wait in the spool.
	spool   spool.Spool
	spooled map[*trace.Calls]*io.SectionReader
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
	r := &replayRun{
		app: a, flags: flags, out: a.out, text: report.Text{Style: a.style, All: flags.all},
		explained: map[*trace.Calls]*strings.Builder{}, spooled: map[*trace.Calls]*io.SectionReader{},
	}
	defer r.spool.Close()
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
		err = r.writeText(studies)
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
	findMinArena := func(s *study.Study) error {
		if !flags.minArena {
			return nil
		}
		progress.doing("finding the smallest heap")
		return s.FindMinArena(ctx)
	}
	options.Finished = func(s *study.Study) error { return cmp.Or(findMinArena(s), r.spoolReport(s)) }
	studies, err := study.Make(ctx, reader.Keep(), options)
	if err == nil {
		err = findMinArena(studies[0])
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

// spoolReport keeps the report of a process other than the first.
func (r *replayRun) spoolReport(s *study.Study) (err error) {
	start, w := r.spool.Size(), bufio.NewWriter(&r.spool)
	if r.flags.json {
		err = s.WriteJSON(w, r.explanation(s)...)
	} else {
		r.writeProcess(w, s, true)
	}
	err = cmp.Or(err, w.Flush())
	r.spooled[s.Calls] = io.NewSectionReader(&r.spool, start, r.spool.Size()-start-int64(len("\n")))
	delete(r.explained, s.Calls)
	return err
}

func (r *replayRun) writeProcess(w io.Writer, s *study.Study, oneOfMany bool) {
	if text := r.explained[s.Calls]; text != nil {
		fmt.Fprint(w, text)
	}
	if r.flags.explain != explain.Off {
		fmt.Fprintln(w)
	}
	if s.Process.PID != 0 && (oneOfMany || r.flags.trace.PID != 0 || s.Process.Ending != "") {
		fmt.Fprint(w, r.text.Style.Strong(style.Paragraph("", describeProcess(s.Process))), "\n")
	}
	s.WriteText(w, r.text, s.Calls.Index == 0 || r.flags.all)
}

// joinReports returns the spooled reports of some processes, which lack their last newlines.
func (r *replayRun) joinReports(studies []*study.Study, before, between, after string) io.Reader {
	var parts []io.Reader
	for _, s := range studies {
		parts, before = append(parts, strings.NewReader(before), r.spooled[s.Calls]), between
	}
	return io.MultiReader(append(parts, strings.NewReader(after))...)
}

func (r *replayRun) writeText(studies []*study.Study) error {
	if r.writeProcess(r.out, studies[0], len(studies) > 1); len(studies) == 1 {
		return nil
	}
	_, err := io.Copy(r.out, r.joinReports(studies[1:], "\n", "\n\n", "\n\n"))
	fmt.Fprintln(r.out, r.text.Style.Strong("Each process (--pid shows one in full)"))
	for _, s := range studies {
		fmt.Fprintf(r.out, "  %-8d %s\n", s.Process.PID, r.text.Verdict(&s.Outcome))
	}
	return err
}

// writeJSON writes the first process's object, with the others inside it.
func (r *replayRun) writeJSON(studies []*study.Study) error {
	members := r.explanation(studies[0])
	if len(studies) > 1 {
		members = append(members, report.Member{Key: "other_processes", Value: r.joinReports(studies[1:], "[", ",", "]")})
	}
	return studies[0].WriteJSON(r.out, members...)
}

func (r *replayRun) explanation(s *study.Study) []report.Member {
	if text := r.explained[s.Calls]; text != nil {
		return []report.Member{{Key: "output", Value: text.String()}}
	}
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
