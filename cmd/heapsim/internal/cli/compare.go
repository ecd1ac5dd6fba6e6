package cli

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/compare"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
)

type compareFlags struct {
	chosen []machine.Choice
	limits script.Limits
	trace  traceFlags
	json   bool
}

func (a *app) compareCommand() *cobra.Command {
	var flags compareFlags
	cmd := &cobra.Command{
		Use:   "compare FILE...",
		Short: "Run a script or a trace under eight allocators, side by side",
		Long: `Run a script or a trace under dlmalloc 2.8.3 and 2.8.6 at 32 and 64 bits, and
under first, next, best and worst fit. The table has each one's peak footprint
and utilization, how many free chunks it examines for a request, and the first
call at which it places a block differently from the baseline.

The baseline is the heap that "run" or "replay" would use, so --dlmalloc, --bits
and --fit choose it. The other heap flags apply to every row.`,
		Example: `  heapsim compare list.star
  heapsim compare --bits 64 app.trace`,
		Args: atLeastOne("a script or a trace"),
		RunE: a.interruptible(func(ctx context.Context, args []string) error {
			return a.eachInput(args, flags.json, func(name string) error { return a.compare(ctx, name, &flags) })
		}),
	}
	cmd.Flags().BoolVar(&flags.json, "json", false, "print one JSON object for each input")
	addSettingFlags(cmd, &flags.chosen, "dlmalloc", "bits", "align", "footers", "arena", "fit", "guard")
	addTraceFlags(cmd, &flags.trace)
	addLimitFlags(cmd, &flags.limits)
	return cmd
}

func (a *app) compare(ctx context.Context, name string, flags *compareFlags) error {
	table, err := a.makeTable(ctx, name, flags)
	if err != nil {
		return err
	}
	if flags.json {
		err = json.NewEncoder(a.out).Encode(table)
	} else {
		table.WriteText(a.out, a.style)
	}
	if table.Unserved != nil {
		a.complain(table.Unserved)
	}
	return err
}

func (a *app) makeTable(ctx context.Context, name string, flags *compareFlags) (*compare.Table, error) {
	p, err := a.openProgram(name, flags.limits, flags.trace)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	progress := a.startProgress(true)
	defer progress.stop()
	if p.trace == nil {
		return compare.Run(ctx, p.Name, compare.Script(p.Name, p.source, flags.limits, flags.chosen), progress.doing)
	}

	progress.reading("reading", p.Input)
	tape := p.trace.Keep()
	if err := tape.Fill(ctx); err != nil {
		return nil, err
	}
	table, err := compare.Run(ctx, p.Name, compare.Trace(p.Name, tape, flags.chosen), progress.doing)
	if err != nil {
		return nil, err
	}
	table.Notes = p.trace.Notes()
	if processes := p.trace.Processes(); len(processes) > 1 && flags.trace.PID == 0 {
		table.Notes = append(table.Notes, fmt.Sprintf("this is process %d, the first of %d; `heapsim replay` lists them, and --pid picks one",
			processes[0].PID, len(processes)))
	}
	return table, nil
}
