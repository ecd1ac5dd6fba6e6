// Package heap is Doug Lea's malloc, versions 2.8.3 and 2.8.6, on a simulated
// machine. Every address, size and tag is the real allocator's, and the tags lie
// in the same bytes as the payloads, so a stray write does the same damage. Where
// the real one would abort or crash, a call returns an error.
//
//	arena      the machine's memory, a []byte; an address is an offset into it
//	chunk      a run of bytes that starts with two tags (package chunk)
//	bin        free chunks of like size, as a ring or a trie (package bins)
//	top        the free chunk at the end of the newest segment
//	dv         the designated victim: what the last small request left over
//	segment    a run of chunks that came from sbrk or mmap
//	mapping    a large chunk that has pages of its own
//
// [Heap.Malloc] looks in the bins, at dv, at top, and last asks the system.
// [Heap.Free] coalesces a chunk with its free neighbours. The other calls are
// made of these two. A Heap is for one goroutine at a time.
package heap
