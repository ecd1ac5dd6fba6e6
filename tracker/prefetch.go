package tracker

import "github.com/heapsim/heapsim/chunk"

// Prefetch brings into the processor's cache what freeing these blocks will
// read, for a caller that knows its calls ahead. It changes nothing, and any
// pointer will do. The loads do not wait for each other, as those of the frees would.
func (t *Tracker) Prefetch(pointers []Ptr) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var sum uint64
	for _, p := range pointers {
		if p.slot < t.records.used {
			r := t.records.at(p.slot)
			sum += r.id + uint64(r.serial) // both ends, since a record may lie across two cache lines
		}
		if c := t.mem.ChunkOf(p.addr); t.mem.Holds(c) {
			sum += t.mem.Get(c, chunk.Head)
		}
	}
	// The heads are here by now, and lead to those of the next chunks.
	for _, p := range pointers {
		if c := t.mem.ChunkOf(p.addr); c >= chunk.Reserved && t.mem.Holds(c) {
			if size := t.mem.SizeIn(t.mem.OwnHead(p.addr)); t.mem.Fits(c, size) {
				sum += t.mem.Get(c.Plus(size), chunk.Head)
			}
		}
	}
	t.prefetched = sum
}
