package tracker

// Under a quarantine a realloc moves its block, so that a write through the old
// pointer is caught. But a loop that grows an array by one element would then
// take quadratic time. So a large block that is resized by a small step moves to
// a chunk with room to spare, and stays there while it fits.

const (
	minRoomyBytes = 4096 // a smaller block is cheap to move every time
	roomDivisor   = 8    // a small step and the spare room are both this part of the block
)

func isSmallStep(from, to uint64) bool {
	return from >= minRoomyBytes && max(from, to)-min(from, to) <= from/roomDivisor
}

// withRoom returns how much to ask for when a block moves. If that is not to be
// had, the quarantine gives way and the allocator is asked for the size itself.
func withRoom(from, to uint64) uint64 {
	if to > from && isSmallStep(from, to) {
		return to + to/roomDivisor
	}
	return to
}

// fitsInRoom reports whether a block can take a new size where it is, without
// wasting much of its chunk.
func (t *Tracker) fitsInRoom(r *record, size uint64) bool {
	if r.flags&roomy == 0 || !isSmallStep(r.size, size) {
		return false
	}
	room, err := t.heap.UsableSize(r.addr)
	return err == nil && t.guarded(size) <= room && room-t.guarded(size) <= 2*room/roomDivisor
}
