package tracker

import (
	"maps"
	"slices"
)

// Inherit makes t, which is new, know all that parent knows of its blocks, as a
// child does after a fork. Its allocator must be a clone of the parent's. The
// parent's pointers and sites stay good, and its findings stay its own.
func (t *Tracker) Inherit(parent *Tracker) {
	parent.mu.Lock()
	defer parent.mu.Unlock()
	t.serial, t.firstSerial = parent.serial, parent.firstSerial
	t.sites.byID, t.sites.byText = slices.Clone(parent.sites.byID), maps.Clone(parent.sites.byText)

	t.state = state{
		lastID: parent.lastID, attempts: parent.attempts, stats: parent.stats, damage: parent.damage,
		records:    records{used: parent.records.used, vacant: slices.Clone(parent.records.vacant)},
		history:    history{ring: slices.Clone(parent.history.ring), next: parent.history.next},
		quarantine: quarantine{held: slices.Clone(parent.quarantine.held), bytes: parent.quarantine.bytes},
		stored:     cloneLists(parent.stored),
		strays:     cloneLists(parent.strays),
	}
	for _, page := range parent.records.pages {
		t.records.pages = append(t.records.pages, new(*page))
	}
}

func cloneLists[M ~map[K][]V, K comparable, V any](lists M) M {
	clone := maps.Clone(lists)
	for key, list := range clone {
		clone[key] = slices.Clone(list)
	}
	return clone
}
