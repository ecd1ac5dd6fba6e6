// Package heap is Doug Lea's malloc, versions 2.8.3 and 2.8.6, on a simulated
// machine. Every address, size and tag is the one that the real allocator
// would produce, and the tags lie in the same bytes as the payloads, so a
// stray write does the same harm.
//
// # Glossary
//
//	arena      the machine's memory, a []byte; an address is an offset into it
//	chunk      a run of bytes that starts with two tags (see package chunk)
//	bin        free chunks of like size, as a ring or a trie (see package bins)
//	top        the free chunk at the end of the newest segment; in no bin
//	dv         the designated victim: what is left of the chunk last split for
//	           a small request; in no bin
//	segment    a run of chunks that came from sbrk or mmap
//	mapping    a large chunk that has pages of its own, outside any segment
//	footprint  the bytes now held from the system
//
// # The path of an allocation
//
// [Heap.Malloc] adds a head to the request and rounds it up to a chunk size.
// It looks in the bins, then at dv, then at top, and last asks the system for
// more. It cuts what it needs from the low end of the chunk that it finds
// (malloc.go, grow.go).
//
// [Heap.Free] reads the chunk's tags to find its neighbours and merges with
// those that are free, so that no two free chunks ever touch. The result is
// top or dv if it took in either, and otherwise goes to a bin (free.go). When
// top has grown large, its end goes back to the system (trim.go).
//
// The other calls are made of these two. All of them change the heap through
// the few verbs in place.go.
//
// # Looking on
//
// [Heap.Observe] reports each decision and each word written. [Heap.Chunks]
// and [Heap.Bin] walk the heap, and [Heap.Check] verifies it.
//
// Where the real allocator would abort or crash, a call returns an error. No
// content of the arena makes it panic or loop.
//
// A Heap is for one goroutine at a time. Package tracker adds a lock.
package heap
