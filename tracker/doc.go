// Package tracker finds the mistakes that programs make with a heap: leaks,
// overruns, double and invalid frees, and uses after free. It sits on a
// simulated dlmalloc (package heap), or on any [heap.Allocator], and has the same
// calls. Code that is written for a heap gets them from [Tracker.Addresses].
//
// In a test, [github.com/heapsim/heapsim/tracker/trackertest.New] gives
// a tracker that fails the test on any mistake. Elsewhere use [New], and
// [Tracker.Report] at the end.
//
// # Glossary
//
//	block    one allocation: the bytes that were asked for
//	guard    bytes of a known value directly after a block
//	record   what is known of a block: ID, size, and where it was made
//	site     a place in the source, with its callers if asked for
//	finding  one mistake
//
// # How mistakes are found
//
// A block lies in its chunk like this, and its record lies outside the arena,
// where no stray write can reach it:
//
//	| head | block | guard | padding | next head
//
// A [Ptr] carries the identity of its allocation beside its address. So a
// stale pointer is known to be stale even when its address belongs to a new
// block, and an access that leaves its block is caught even when it lands in
// another (access.go).
//
// Writes that bypass the tracker leave traces instead. Before a block is
// freed or resized, its head is compared with its record and its guard with
// the pattern (damage.go). A chunk with damaged tags is kept from the
// allocator, so that the run can go on.
//
// A Tracker is safe for concurrent use.
package tracker
