package view

import (
	"maps"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/tracker"
)

// damagedWord says what is wrong with one word.
type damagedWord struct {
	Chunk uint64 `json:"chunk"`
	Text  string `json:"text"`

	byCheck bool // it lasts until a check no longer finds it; a finding's, until its chunk changes
}

const (
	mostDamage = 100 // words

	// A check of the heap visits every chunk. These many visits are allowed, so
	// a small heap is checked whenever it may be damaged, and a large one now and then.
	visitsAtFirst = 500_000
	visitsPerCall = 50
)

type checks struct {
	wanted bool // the heap may have been damaged, or mended, since the last one
	spent  int
}

// markFindings comes before a step's events, so that damage which a free notices
// is shown in that block, and not in what the block merges into.
func (t *tables) markFindings(step *machine.Step) {
	for _, f := range step.Findings {
		if f.Noticed || step.Op.Stores() {
			t.markFinding(f)
		}
	}
}

// noteDamage brings the table of damage up to date after a step.
func (t *tables) noteDamage() {
	step := t.step
	if len(t.damage) > 0 && len(step.Events) > 0 {
		t.checks.wanted = true
		t.removeDamage(func(d damagedWord) bool {
			_, exists := t.chunks.Get(d.Chunk)
			return !d.byCheck && (!exists || slices.Contains(t.touched, d.Chunk))
		})
	}
	unchecked := step.Op.Stores() && !t.machine.Checks(step.Op)
	t.checks.wanted = t.checks.wanted || unchecked || step.Err != nil || len(step.Findings) > 0
	t.checks.spent -= visitsPerCall
	t.checkHeap()
}

// markFinding marks the first byte that a finding says was written, in the chunk
// that has a use for that byte. A chunk's own bytes start at its head.
func (t *tables) markFinding(f tracker.Finding) {
	owner, _ := t.chunks.around(uint64(f.Addr - t.headOf(0)))
	if owner == 0 {
		owner, _ = t.chunks.around(uint64(f.Addr))
	}
	t.addDamage(uint64(f.Addr)&^(t.layout.Word-1), damagedWord{Chunk: owner, Text: words.Printable(f.String())})
}

func (t *tables) checkHeap() {
	if !t.checks.wanted || t.checks.spent > visitsAtFirst {
		return
	}
	t.checks = checks{spent: t.checks.spent + t.chunks.Len()}
	faults := t.machine.Heap.Check()
	faults = faults[:min(len(faults), mostDamage)]
	found := map[string]bool{}
	for _, fault := range faults {
		found[fault.Error()] = true
	}
	t.removeDamage(func(d damagedWord) bool { return d.byCheck && !found[d.Text] })
	for _, fault := range faults {
		owner, _ := t.chunks.around(uint64(fault.Chunk))
		if fault.Before {
			owner, _ = t.chunks.around(uint64(fault.Addr))
		}
		t.addDamage(uint64(fault.Addr), damagedWord{owner, fault.Error(), true})
	}
}

func (t *tables) addDamage(addr uint64, d damagedWord) {
	if _, known := t.damage[addr]; !known && d.Chunk != 0 && len(t.damage) < mostDamage {
		t.damage[addr] = d
		t.log.end(t.log.begin(damageTable, addr).value(d))
	}
}

func (t *tables) removeDamage(isOver func(damagedWord) bool) {
	for _, addr := range slices.Sorted(maps.Keys(t.damage)) {
		if isOver(t.damage[addr]) {
			delete(t.damage, addr)
			t.log.remove(damageTable, addr)
		}
	}
}
