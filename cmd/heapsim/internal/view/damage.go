package view

import (
	"maps"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/tracker"
)

// harm is what is wrong with one word.
type harm struct {
	Chunk uint64 `json:"chunk"`
	Text  string `json:"text"`

	byCheck bool // it lasts until a check no longer finds it; a finding's, until its chunk changes
}

const (
	mostHarm = 100

	// A check of the heap visits every chunk. These many visits are allowed, so
	// a small heap is checked whenever it may be damaged, and a large one now and then.
	visitsAtFirst = 500_000
	visitsPerCall = 50
)

type checks struct {
	wanted bool // the heap may have been damaged, or mended, since the last one
	spent  int
}

// noteDamage brings the table of damage up to date after a step.
func (b *board) noteDamage() {
	step := b.step
	if len(b.damage) > 0 && len(step.Events) > 0 {
		b.checks.wanted = true
		b.heal(func(h harm) bool {
			return !h.byCheck && (b.chunks.around(h.Chunk) != h.Chunk || slices.Contains(b.touched, h.Chunk))
		})
	}
	for _, f := range step.Findings {
		if f.Noticed || step.Op.Stores() {
			b.blame(f)
		}
	}
	unchecked := step.Op == machine.Poke || step.Op.Stores() && b.machine.Settings.Raw
	b.checks.wanted = b.checks.wanted || unchecked || step.Err != nil || len(step.Findings) > 0
	b.checks.spent -= visitsPerCall
	b.checkHeap()
}

// blame marks the first byte that a finding says was written.
func (b *board) blame(f tracker.Finding) {
	owner := uint64(f.Addr)
	if f.Kind == tracker.Overrun || f.Kind == tracker.Underrun {
		owner = uint64(b.layout.ChunkOf(f.Block.Addr))
	}
	b.hurt(uint64(f.Addr)&^(b.layout.Word-1), harm{Chunk: b.chunks.around(owner), Text: words.Printable(f.String())})
}

func (b *board) checkHeap() {
	if !b.checks.wanted || b.checks.spent > visitsAtFirst {
		return
	}
	b.checks = checks{spent: b.checks.spent + len(b.chunks.starts)}
	faults := b.machine.Heap.Check()
	faults = faults[:min(len(faults), mostHarm)]
	found := map[string]bool{}
	for _, fault := range faults {
		found[fault.Error()] = true
	}
	b.heal(func(h harm) bool { return h.byCheck && !found[h.Text] })
	for _, fault := range faults {
		b.hurt(b.fieldAddr(fault.Chunk, fault.Field), harm{b.chunks.around(uint64(fault.Chunk)), fault.Error(), true})
	}
}

func (b *board) hurt(addr uint64, h harm) {
	if _, known := b.damage[addr]; !known && h.Chunk != 0 && len(b.damage) < mostHarm {
		b.damage[addr] = h
		b.log = append(b.log, change{damageTable, addr, h})
	}
}

func (b *board) heal(isOver func(harm) bool) {
	for _, addr := range slices.Sorted(maps.Keys(b.damage)) {
		if isOver(b.damage[addr]) {
			delete(b.damage, addr)
			b.log = append(b.log, change{damageTable, addr, nil})
		}
	}
}
