package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/cc"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/lab"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

type labFlags struct {
	lab.Options
	trace        traceFlags
	json         bool
	shrink, page string
}

func (a *app) labCommand() *cobra.Command {
	var flags labFlags
	cmd := &cobra.Command{
		Use:   "lab mm.c [TRACE...]",
		Short: "Test your own malloc: name its first mistake, or explain its score",
		Long: `Build your allocator for the CS:APP malloc lab or Stanford's CS107, unchanged,
and run traces on it. With no trace, a few built-in ones are used.

If it goes wrong, you get the first mistake and a few calls that make it again.
If not, you get its utilization and speed, and where the rest of the heap went.

The exit status is 0 if all is clean, 1 for findings, and 2 for bad usage or
input, or a file that does not compile.`,
		Example: `  heapsim lab mm.c
  heapsim lab mm.c traces/*.rep
  heapsim lab --shrink short.rep -o short.html mm.c traces/random.rep`,
		Args: atLeastOne("your allocator's C file"),
		RunE: a.interruptible(func(ctx context.Context, args []string) error { return a.lab(ctx, args[0], args[1:], &flags) }),
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&flags.shrink, "shrink", "", "write the shortest failing trace found to `FILE`")
	cmd.Flags().StringVarP(&flags.page, "output", "o", "", "write a page that steps through the run to `FILE`")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print one JSON object for each trace")
	cmd.Flags().Uint64Var(&flags.Align, "align", 0, "payloads must be aligned to `N` bytes (default 8, or as in config.h)")
	cmd.Flags().IntVar(&flags.Bits, "bits", 0, "build with pointers of `N` bits, 32 or 64 (default as the file needs)")
	cmd.Flags().Var(sizeFlag(&flags.Limit), "limit", "the heap may grow this large (default 256MiB, or as in config.h)")
	cmd.Flags().Lookup("limit").DefValue = ""
	addTraceFlags(cmd, &flags.trace)
	return cmd
}

func (f *labFlags) check(file string) error {
	switch {
	case cc.For(file) != "cc":
		return fmt.Errorf("%s: not a C file; name your allocator first, as in `heapsim lab mm.c short.rep`", file)
	case !slices.Contains([]uint64{0, 8, 16, 32, 64}, f.Align):
		return errors.New("--align is 8, 16, 32 or 64")
	case !slices.Contains([]int{0, 32, 64}, f.Bits):
		return errors.New("--bits is 32 or 64")
	case f.Limit > lab.MaxLimit:
		return fmt.Errorf("--limit is at most %s", humanize.IBytes(lab.MaxLimit))
	case f.shrink != "" && f.shrink == f.page:
		return fmt.Errorf("%s: the trace and the page need a name each", f.page)
	}
	if f.shrink != "" {
		if err := lab.ShrunkTrace.Check(f.shrink); err != nil {
			return err
		}
	}
	if f.page != "" {
		return files.Page.Check(f.page)
	}
	return nil
}

func (a *app) lab(ctx context.Context, file string, names []string, flags *labFlags) error {
	if err := flags.check(file); err != nil {
		return err
	}
	allocator, err := lab.Open(ctx, file, flags.Options)
	if err != nil && !errors.Is(err, context.Canceled) {
		return a.skipInput(file, err, flags.json)
	} else if err != nil {
		return err
	}
	defer allocator.Close()

	text := lab.Text{Allocator: allocator, Out: a.out, Style: a.style}
	if !flags.json {
		fmt.Fprintf(a.out, "%s\n\n", words.Printable(allocator.String()))
	}
	var results []*lab.Result
	if len(names) > 0 {
		results, err = a.labTraces(ctx, text, names, flags)
	} else {
		results, err = a.labBuiltIn(text, flags)
	}
	if err != nil || len(results) == 0 {
		return err
	}
	if !flags.json {
		text.WriteEnd(results)
	}
	easiest := lab.Easiest(results)
	if easiest.Mistake != nil {
		a.worsen(statusFindings)
	}
	return a.writeLabFiles(allocator, easiest, flags)
}

func (a *app) labTraces(ctx context.Context, text lab.Text, names []string, flags *labFlags) (results []*lab.Result, err error) {
	err = a.eachInput(names, flags.json, func(name string) error {
		result, err := a.testLabTrace(ctx, text.Allocator, name, flags.trace)
		if err != nil {
			return err
		}
		if results = append(results, result); flags.json {
			return text.WriteJSON(a.out, result)
		}
		text.Write(result)
		return nil
	})
	return results, err
}

func (a *app) labBuiltIn(text lab.Text, flags *labFlags) (results []*lab.Result, err error) {
	for _, t := range lab.BuiltInTraces() {
		result, err := text.Test(t)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	switch {
	case flags.json:
		for _, result := range results {
			err = cmp.Or(err, text.WriteJSON(a.out, result))
		}
	case lab.Easiest(results).Mistake != nil: // which the scores would bury
		text.WriteEasiest(results)
	default:
		for i, result := range results {
			a.writeHeading(result.Trace.Name, i == 0)
			text.Write(result)
		}
	}
	return results, err
}

func (a *app) testLabTrace(ctx context.Context, allocator *lab.Allocator, name string, options traceFlags) (*lab.Result, error) {
	input, err := files.Open(name, a.stdin)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	reader, err := options.newReader(input, input)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	t, err := lab.Read(ctx, input.Name, reader)
	if err != nil {
		return nil, err
	}
	return allocator.Test(t)
}

func (a *app) writeLabFiles(allocator *lab.Allocator, result *lab.Result, flags *labFlags) error {
	tell := func(format string, args ...any) {
		_ = a.buffer.Flush() // to keep the order; Main reports a failure
		fmt.Fprintln(a.stderr, words.Printable(fmt.Sprintf(format, args...)))
	}
	if flags.shrink != "" && result.Mistake == nil {
		tell("%s is not written, as no trace failed", flags.shrink)
	} else if flags.shrink != "" {
		shortest := result.Mistake.Shrunk
		err := files.Write(flags.shrink, a.out, lab.ShrunkTrace, func(w io.Writer) error {
			allocator.WriteTrace(w, flags.shrink, shortest)
			return nil
		})
		if err != nil {
			return err
		}
		tell("wrote %s: %s; %s", flags.shrink, words.Count(shortest.Calls(), "call"), shortest.Kind)
		if shortest.NeedsCalloc() {
			tell("note: a course's trace has no calloc, so it has a malloc there, and may not fail")
		}
	}
	if flags.page == "" {
		return nil
	}
	recording, what, err := allocator.Record(result)
	if err == nil {
		err = files.Write(flags.page, a.out, files.Page, recording.WritePage)
	}
	if err == nil {
		tell("wrote %s: %s; %s", flags.page, what, recording.Verdict)
	}
	return err
}
