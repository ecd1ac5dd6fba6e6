package tracker

import (
	"cmp"
	"fmt"
	"log/slog"

	"github.com/heapsim/heapsim/heap"
)

// The usual patterns, as in the Visual C++ debug heap.
const (
	GuardByte = 0xFD
	NewByte   = 0xCD
	FreedByte = 0xDD
)

// Defaults and limits of [Options].
const (
	DefaultGuard = 8
	NoGuard      = -1
	MaxGuard     = 1 << 16

	DefaultHistory     = 1 << 14
	DefaultMaxFindings = 100_000
	MaxStackDepth      = 64

	// MaxFill is how much of a block the fill patterns cover, so that a huge
	// block costs only the pages that the program touches.
	MaxFill = 64 << 10
)

// Options configure a tracker. The zero value is a default heap with guards
// of 8 bytes.
type Options struct {
	Heap heap.Options
	// Allocator, if not nil, is used in place of a new dlmalloc with those
	// options. It must be empty, and the tracker closes it.
	Allocator heap.Allocator

	Guard     int  // bytes after each block: 0 for DefaultGuard, NoGuard for none
	GuardByte byte // their value; 0 for GuardByte
	FillNew   byte // if not 0, new blocks are filled with it, unless calloc made them
	FillFreed byte // if not 0, freed blocks are filled with it

	// Quarantine is how many bytes of freed chunks are kept from the allocator
	// and watched, to catch unchecked writes after free. It changes placement,
	// but gives way before an allocation would fail.
	Quarantine uint64
	// History is how many freed blocks are remembered. A stale pointer older
	// than that is still refused, only with less to say about it.
	History int
	// StackDepth is how many frames a site has; 1 by default, which is far faster.
	StackDepth int
	// MaxFindings is how many findings are kept. The rest are only counted.
	MaxFindings int

	// SingleGoroutine promises that calls never overlap, which spares the lock.
	SingleGoroutine bool

	FailAt uint64 // the allocating call with this number, from 1, fails
	StopAt uint64 // the call that would make this block returns ErrStopped
	Ignore []Rule // findings that match any of these are dropped

	// Logger gets each call at level Info and each finding at level Warn.
	Logger *slog.Logger
	// OnFinding gets each finding, except for leaks, when it is made. It must
	// not call the tracker.
	OnFinding func(Finding)

	// Locate gives the site of each call, for a program that is not Go code:
	// the result of [Tracker.Site], or of [Line]. Like Name, it must not call
	// the tracker.
	Locate func() SiteID
	// File is the file that the sites from [Line] are in.
	File string
	// Name gives the name by which the program knows a block, or "".
	Name func(block Ptr) string
}

func (o Options) resolve() (Options, error) {
	switch {
	case o.Guard < NoGuard || o.Guard > MaxGuard:
		return o, fmt.Errorf("the guard must be from 0 to %d bytes, not %d", MaxGuard, o.Guard)
	case o.StackDepth < 0 || o.StackDepth > MaxStackDepth:
		return o, fmt.Errorf("the stack depth must be from 1 to %d, not %d", MaxStackDepth, o.StackDepth)
	case o.History < 0:
		return o, fmt.Errorf("the history cannot be %d blocks", o.History)
	case o.MaxFindings < 0:
		return o, fmt.Errorf("the number of findings to keep cannot be %d", o.MaxFindings)
	}
	for _, rule := range o.Ignore {
		if err := rule.validate(); err != nil {
			return o, err
		}
	}
	o.Guard = max(0, cmp.Or(o.Guard, DefaultGuard))
	o.GuardByte = cmp.Or(o.GuardByte, GuardByte)
	o.History = cmp.Or(o.History, DefaultHistory)
	o.StackDepth = cmp.Or(o.StackDepth, 1)
	o.MaxFindings = cmp.Or(o.MaxFindings, DefaultMaxFindings)
	if o.Quarantine != 0 {
		o.FillFreed = cmp.Or(o.FillFreed, FreedByte)
	}
	return o, nil
}
