package cli

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/cc"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/compare"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
)

type compareFlags struct {
	compare.Options
	limits script.Limits
	trace  traceFlags
	json   bool
}

// heapSettings are those that decide where a block goes.
var heapSettings = []string{
	"allocator", "bits", "align", "dlmalloc", "footers", "fit", "order", "tags", "coalesce", "grow", "arena", "limit", "mmap", "guard",
}

func (a *app) compareCommand() *cobra.Command {
	var flags compareFlags
	cmd := &cobra.Command{
		Use:   "compare FILE...",
		Short: "Run a script or a trace under several allocators, side by side",
		Long: `Run a script or a trace under dlmalloc and under the textbook's implicit,
explicit and segregated free lists. The table has each one's peak footprint and
utilization, how many blocks it examines for a request, and the first call at
which it places a block differently from the baseline. For a short run it also
has the address that each call gets.

The baseline is the heap that "run" or "replay" would use with these flags. Each
other row has an allocator and a fit of its own, and shares the other flags.`,
		Example: `  heapsim compare list.star
  heapsim compare --all --bits 64 app.trace`,
		Args: atLeastOne("a script or a trace"),
		RunE: a.interruptible(func(ctx context.Context, args []string) error {
			return a.eachInput(args, flags.json, func(name string) error { return a.compare(ctx, name, &flags) })
		}),
	}
	cmd.Flags().BoolVar(&flags.json, "json", false, "print one JSON object for each input")
	cmd.Flags().BoolVar(&flags.All, "all", false, "add the other fits, orders and tags, and each dlmalloc")
	cmd.Flags().Uint64Var(&flags.Budget, "budget", compare.DefaultBudget, "stop a row that has visited `N` blocks")
	addSettingFlags(cmd, &flags.Chosen, heapSettings...)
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
	if cc.For(name) != "" || isBuilt(name) {
		return nil, fmt.Errorf("%s: compare takes a script or a trace; build a program, and make its trace with `heapsim record -o app.trace -- ./app`", name)
	}
	p, err := a.openProgram(name, flags.limits, flags.trace)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	progress := a.startProgress(true)
	defer progress.stop()
	flags.Starting = progress.doing
	if p.trace == nil {
		return compare.Run(ctx, p.Name, compare.Script(p.Name, p.source, flags.limits), flags.Options)
	}

	progress.reading("reading", p.Input)
	calls := p.trace.Keep()
	if err := calls.Fill(ctx); err != nil {
		return nil, err
	}
	table, err := compare.Run(ctx, p.Name, compare.Trace(calls), flags.Options)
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
