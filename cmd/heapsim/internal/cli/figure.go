package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/figure"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/view"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// wantsFigure reports whether view is to write a figure, and not a page.
func (f *viewFlags) wantsFigure() bool {
	return strings.EqualFold(filepath.Ext(f.output), ".svg") || f.output == "-" && f.call != 0
}

// checkFigureFlags refuses a figure's flags for a page, and a page's for a figure.
func (f *viewFlags) checkFigureFlags(cmd *cobra.Command) error {
	switch given := cmd.Flags().Changed; {
	case given("call") && f.call < 1:
		return errors.New("--call: calls are counted from 1")
	case given("call") && !f.wantsFigure():
		return fmt.Errorf("--call is for a figure, as in -o heap.svg; a page opens at that call with #call=%d", f.call)
	case given("calls") && f.wantsFigure():
		return errors.New("--calls is for a page; a figure shows one moment, as in --call 12")
	}
	return nil
}

func (a *app) viewFigure(flags *viewFlags, run func(driverUse) error) error {
	var outcome *report.Outcome
	var refusal error
	err := files.Write(flags.output, a.out, figure.Kind, func(w io.Writer) error {
		var onlooker *figure.Onlooker
		var input string
		err := run(func(ctx context.Context, file string, drive view.Driver) (err error) {
			onlooker, input = &figure.Onlooker{Call: flags.call}, file
			outcome, err = view.Look(ctx, file, drive, onlooker)
			return errors.Join(err, ctx.Err())
		})
		if _, ok := errors.AsType[*replay.Refusal](err); ok && outcome != nil {
			refusal = err // a heap that has run out of room is worth seeing
		} else if err != nil {
			return err
		}
		drawn, err := onlooker.Figure()
		if err != nil {
			return errors.Join(refusal, fmt.Errorf("%s: %w", input, err))
		}
		return drawn.WriteSVG(w)
	})
	if err != nil {
		return err
	}
	if !outcome.Clean() {
		a.worsen(statusFindings)
	}
	fmt.Fprintf(a.stderr, "wrote %s; %s\n", words.Printable(flags.output), report.Text{}.Verdict(outcome))
	return refusal
}
