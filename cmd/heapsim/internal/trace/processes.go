package trace

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

// A trace is read once, however many processes it has. The first process's
// calls are passed on as they are parsed. If others are wanted, then as soon as
// one appears the rest of the trace is sorted by process. A child's calls are
// resolved when its parent's have come to the fork, on a copy of its table.

// followed is the process that a Reader passes on.
type followed struct {
	index  int // in Reader.processes
	blocks *blocks
	notes  []string

	// These are set once the trace has been sorted.
	sorted   []*Calls // by process, with the trace's own addresses
	resolved []*Calls // the same with slots, if all processes are wanted
	parents  []int    // by process; -1 for one that no fork starts
	cursor   *Cursor  // in sorted
	lineage  []int    // the processes still to be entered, the next one last
}

// maxGenerations bounds a chain of forks with no exec, in which each ancestor holds
// its own copy of the heap until its descendants are done.
const maxGenerations = 4096

// readBatch returns some resolved calls of the followed process, which are valid
// until it is called again.
func (r *Reader) readBatch() ([]Call, error) {
	f := &r.followed
	calls, err := r.unresolvedBatch()
	calls, failure := r.resolveBatch(f.blocks, calls)
	if failure != nil {
		return nil, failure
	}
	if errors.Is(err, io.EOF) {
		calls = append(calls, r.parser.lastCalls(f.blocks)...)
		f.notes, f.blocks = f.blocks.notes(), nil
		if failure := r.resolveUnforked(); failure != nil {
			return nil, failure
		}
	}
	return calls, err
}

func (r *Reader) unresolvedBatch() ([]Call, error) {
	if r.followed.sorted == nil {
		calls, err := r.parseBatch()
		wantsFirst := r.options.PID == 0 || len(r.processes) > 0 && r.processes[0].PID == r.options.PID
		switch {
		case wantsFirst && len(r.processes) <= 1:
			return calls, err
		case wantsFirst && !r.keepsAll():
			return slices.DeleteFunc(calls, func(c Call) bool { return c.process != 0 || c.Op == Spawn }), err
		}
		if err := r.sortByProcess(calls, err); err != nil {
			return nil, err
		}
	}
	return r.sortedBatch()
}

func (r *Reader) keepsAll() bool { return r.options.AllProcesses && r.options.PID == 0 }

// sortByProcess takes what parseBatch has just returned, and reads the rest.
func (r *Reader) sortByProcess(calls []Call, err error) error {
	f := &r.followed
	for ; err == nil || errors.Is(err, io.EOF); calls, err = r.parseBatch() {
		for len(f.sorted) < max(len(r.processes), 1) {
			f.sorted, f.parents = append(f.sorted, &Calls{Reader: r}), append(f.parents, -1)
		}
		for i := range calls {
			c := &calls[i]
			if c.Op == Spawn {
				if c.Child() <= c.process || f.parents[c.Child()] >= 0 {
					continue // a process is forked once, by an earlier one
				}
				f.parents[c.Child()] = c.process
			}
			if err := f.sorted[c.process].add(calls[i : i+1]); err != nil {
				return err
			}
		}
		if err != nil {
			return r.findLineage()
		}
	}
	return err
}

func (r *Reader) findLineage() error {
	f := &r.followed
	wanted := slices.IndexFunc(r.processes, func(p Process) bool { return r.options.PID == 0 || p.PID == r.options.PID })
	if wanted < 0 {
		return &Error{r.Name, 0, r.noSuchProcess()}
	}
	for f.index = wanted; f.parents[wanted] >= 0; wanted = f.parents[wanted] {
		f.lineage = append(f.lineage, wanted)
	}
	f.cursor, f.blocks.process = f.sorted[wanted].All(), wanted
	if r.keepsAll() {
		f.resolved = make([]*Calls, len(f.sorted))
	}
	return nil
}

func (r *Reader) noSuchProcess() error {
	const shown = 20
	var pids []int
	for _, p := range r.processes[:min(len(r.processes), shown)] {
		pids = append(pids, p.PID)
	}
	switch more := len(r.processes) - shown; {
	case len(pids) == 0:
		return fmt.Errorf("no process %d: this trace does not name its processes", r.options.PID)
	case more > 0:
		return fmt.Errorf("no process %d: this trace has %v and %d more", r.options.PID, pids, more)
	}
	return fmt.Errorf("no process %d: this trace has %v", r.options.PID, pids)
}

// sortedBatch returns an ancestor's calls up to the fork that leads to the
// followed process, and in the end that process's own.
func (r *Reader) sortedBatch() ([]Call, error) {
	f := &r.followed
	calls, err := f.cursor.NextBatch()
	buffer := calls[:0]
	for _, c := range calls {
		if last := len(f.lineage) - 1; c.Op == Spawn && last >= 0 && c.Child() == f.lineage[last] {
			f.cursor, f.lineage, f.blocks.process = f.sorted[c.Child()].All(), f.lineage[:last], c.Child()
			return append(buffer, Call{Op: Fork, Line: c.Line}), nil
		} else if c.Op != Spawn || r.keepsAll() {
			buffer = append(buffer, c)
		}
	}
	return buffer, err
}

// resolveBatch resolves some calls of one process, and the children that they
// fork. A Spawn stays among them only if the child needs its parent's heap.
func (r *Reader) resolveBatch(b *blocks, calls []Call) (resolved []Call, err error) {
	for r.followed.resolved != nil {
		at := slices.IndexFunc(calls, func(c Call) bool { return c.Op == Spawn })
		if at < 0 {
			break
		}
		spawn := calls[at]
		resolved, calls = append(resolved, r.parser.resolve(b, calls[:at])...), calls[at+1:]
		if err := r.resolveChild(b, spawn); err != nil {
			return nil, err
		}
		if r.followed.resolved[spawn.Child()].forked {
			resolved = append(resolved, spawn)
		}
	}
	if calls = r.parser.resolve(b, calls); resolved != nil {
		calls = append(resolved, calls...)
	}
	if b.tooMany.count > 0 {
		err = &Error{r.Name, b.tooMany.first, fmt.Errorf("more than %d blocks are live; raise --max-blocks to read on", r.options.MaxBlocks)}
	}
	return calls, err
}

func (r *Reader) resolveChild(parent *blocks, spawn Call) error {
	child := spawn.Child()
	if cursor := r.followed.sorted[child].All(); skipToExec(cursor, parent) {
		return r.resolveProcess(r.newBlocks(child), cursor, nil)
	}
	if limit := max(maxGenerations, r.options.MaxGenerations); parent.generation == limit {
		return &Error{r.Name, spawn.Line, fmt.Errorf("a heap is handed down through more than %d forks; give --max-processes %d to replay them all, or pick one with --pid",
			limit, len(r.processes))}
	}
	return r.resolveProcess(parent.forked(child), r.followed.sorted[child].All(), []Call{{Op: Fork, Line: spawn.Line}})
}

// skipToExec moves past a child's first exec, if there is one and nothing before
// it is a mistake or a fork. Most children are like that, and need no copy of
// their parent's heap.
func skipToExec(child *Cursor, parent *blocks) bool {
	const ownBlocks = 2048       // beyond which a copy is the cheaper way
	changed := map[uint64]bool{} // whether an address is live now
	for calls, _ := child.NextBatch(); len(calls) > 0; calls, _ = child.NextBatch() {
		for i, c := range calls {
			live, known := changed[c.Address]
			switch {
			case c.Op == Exec:
				child.unread = calls[i+1:]
				return true
			case c.Op == Spawn, c.Unfinished, c.Overflows(), len(changed) > parent.count+ownBlocks:
				return false
			case c.Address != 0 && !live && (known || !parent.at(parent.named(c.Address)).isLive()):
				return false
			case c.Op == Free || c.Size == 0 || c.returned != 0:
				changed[c.Address] = false
			}
			changed[c.returned] = true
		}
	}
	return false
}

// resolveUnforked resolves the other processes that no fork starts.
func (r *Reader) resolveUnforked() error {
	f := &r.followed
	for process := 1; process < len(f.resolved); process++ {
		if f.parents[process] < 0 {
			if err := r.resolveProcess(r.newBlocks(process), f.sorted[process].All(), nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// resolveProcess keeps the calls of a process that is not the followed one.
func (r *Reader) resolveProcess(b *blocks, cursor *Cursor, fork []Call) error {
	kept := &Calls{Reader: r, Index: b.process, forked: fork != nil}
	r.followed.resolved[b.process] = kept
	var err error
	for calls := fork; err == nil; calls, err = cursor.NextBatch() {
		if calls, err = r.resolveBatch(b, calls); err == nil {
			err = kept.add(calls)
		}
		if err != nil {
			return err
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	err = errors.Join(kept.add(r.parser.lastCalls(b)), kept.flush(false))
	kept.notes, kept.open, r.followed.sorted[b.process] = b.notes(), encoder{}, nil
	return err
}
