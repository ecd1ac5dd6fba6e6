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
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/view"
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

func (f *viewFlags) drawFigure(ctx context.Context, file string, drive view.Driver) (*shown, error) {
	drawn, calls, outcome, err := figure.Of(ctx, drive, f.call)
	if outcome == nil {
		return nil, err
	}
	write := func(w io.Writer) error {
		if drawn == nil {
			return errors.Join(err, view.NoSuchCall(file, f.call, calls))
		}
		return drawn.WriteSVG(w)
	}
	return &shown{write, outcome.Clean(), "; " + report.Text{}.Verdict(outcome)}, err
}
