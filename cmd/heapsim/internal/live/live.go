// Package live runs a real program on the simulated heap.
//
// Package preload brings each call of each process here. The process's own
// [machine.Machine] serves and checks it, over an arena that the process has
// mapped, so the program's writes land where the tracker can see them. When a
// process exits, the pointers that it still holds tell lost blocks from
// reachable ones. The results of all processes make one outcome.
package live

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/preload"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/shared"
)

// Config says what to run, and how.
type Config struct {
	preload.Program // whose Alias is what the report calls it

	Flags     []machine.Choice
	Reachable bool // blocks that are still reachable are leaks too
	// Watch, if not nil, gets the machine of each process that is a subject
	// of the run, before its first call. The quarantine is then off by default.
	Watch func(*machine.Machine, *preload.Process)
}

// A run is one program and all that it starts.
type run struct {
	Config
	ctx       context.Context
	settings  machine.Settings
	forTools  machine.Settings // which must do their jobs, whatever is being tried on the subject
	processes []*process       // in the order of their starts
	failure   error
}

// Run runs a program to its end. If ctx ends first, the program is stopped.
func Run(ctx context.Context, config Config) (*report.Outcome, error) {
	settings, err := resolve(config.Flags, config.Watch != nil)
	if err != nil {
		return nil, err
	}
	forTools, err := resolve(nil, false)
	if err != nil {
		return nil, err
	}
	forTools.Ignore = settings.Ignore
	r := &run{Config: config, ctx: ctx, settings: settings, forTools: forTools}
	r.Start, r.Watched = r.start, r.Watch != nil
	r.ArenaSize = func(p *preload.Process) uint64 { return r.settingsFor(p).Heap.Arena }
	result, err := preload.Run(ctx, r.Program)
	if err = cmp.Or(r.failure, err); err != nil {
		return nil, err
	}
	return r.outcome(result), nil
}

// resolve puts the user's settings over a program's defaults.
func resolve(flags []machine.Choice, watched bool) (machine.Settings, error) {
	defaults := []machine.Choice{{Name: "dlmalloc", Value: "2.8.6"}, {Name: "bits", Value: "64"}, {Name: "stack-depth", Value: "4"}}
	if !watched {
		defaults = append(defaults, machine.Choice{Name: "quarantine", Value: "16MiB"})
	}
	settings, err := machine.Resolve(defaults, flags)
	if err != nil {
		return settings, err
	}
	if settings.Heap.Arena == 0 && settings.Heap.Bits == 64 {
		settings.Heap.Arena = min(16<<30, shared.Largest())
	}
	// A machine is made here, so that a bad setting is refused before the program starts.
	m, err := machine.New("", settings)
	if err != nil {
		return settings, err
	}
	settings.Heap.Arena, settings.Heap.Discard = m.Settings.Heap.Arena, shared.Discard
	return settings, m.Close()
}

func (r *run) settingsFor(p *preload.Process) machine.Settings {
	if r.isSubject(p) {
		return r.settings
	}
	return r.forTools
}

func (r *run) start(p *preload.Process) (preload.Handler, error) {
	settings := r.settingsFor(p)
	settings.Heap.Memory = p.Arena
	m, err := machine.New(r.Alias, settings)
	if err != nil {
		return nil, err
	}
	return r.add(&process{Process: p, machine: m, subject: r.isSubject(p)}), nil
}

func (r *run) add(p *process) *process {
	p.run, p.stock = r, new(stock)
	r.processes = append(r.processes, p)
	if r.Watch != nil && p.subject {
		r.Watch(p.machine, p.Process)
	} else {
		p.QuickFrees, p.keepsStock = freesQuickly(&p.machine.Settings), keepsStock(&p.machine.Settings)
	}
	p.Guard = p.machine.Tracker.Guard()
	return p
}

var (
	installed = regexp.MustCompile(`^(/usr(/local)?)?/(s?bin|lib(32|64|exec)?)/|^/(nix/store|snap)/`) // not /usr/src, where containers build
	launchers = []string{"sh", "dash", "bash", "zsh", "ksh", "busybox", "make", "ninja", "ctest", "env", "timeout", "time", "nice", "nohup", "stdbuf", "xargs"}
)

// isSubject reports whether a program is what the user wants to know about: one
// of their own, or the one that they named, unless that only starts others.
// Shells and compilers leak, and that is not the user's to mend.
func (r *run) isSubject(p *preload.Process) bool {
	named := len(r.processes) == 0 || p.PID == r.processes[0].PID
	return !installed.MatchString(p.Executable) || named && !slices.Contains(launchers, filepath.Base(p.Executable))
}
