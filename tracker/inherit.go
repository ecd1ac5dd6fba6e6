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
		lastID: parent.lastID, attempts: parent.attempts, stats: parent.stats,
		damage:     damage{tagsHit: parent.tagsHit, freeChunksHit: parent.freeChunksHit},
		records:    records{used: parent.records.used, vacant: slices.Clone(parent.records.vacant)},
		history:    history{ring: slices.Clone(parent.history.ring), next: parent.history.next},
		quarantine: quarantine{held: slices.Clone(parent.quarantine.held), bytes: parent.quarantine.bytes},
		stored:     maps.Clone(parent.stored),
		reported:   maps.Clone(parent.reported),
		recent:     slices.Clone(parent.recent),
	}
	for key, list := range t.stored {
		t.stored[key] = slices.Clone(list)
	}
	for key, page := range t.reported {
		t.reported[key] = new(*page)
	}
	for _, page := range parent.records.pages {
		t.records.pages = append(t.records.pages, slices.Clone(page))
	}
}
