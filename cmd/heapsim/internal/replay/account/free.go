package account

import (
	"math/bits"
	"slices"

	"github.com/heapsim/heapsim/heap"
)

// FreeSpace describes the free chunks, dv and top among them.
type FreeSpace struct {
	FreeChunks  uint64      `json:"free_chunks"`
	LargestFree uint64      `json:"largest_free"`
	Sizes       []SizeClass `json:"free_sizes,omitempty"`
	Bins        []Bin       `json:"bins,omitempty"` // those that hold a chunk

	lists []Bin // all of them
}

// A Count is a number of free chunks, and their bytes.
type Count struct {
	Chunks uint64 `json:"chunks"`
	Bytes  uint64 `json:"bytes"`
}

// A SizeClass counts the free chunks from one power of two up to the next.
type SizeClass struct {
	From uint64 `json:"from"`
	Count
}

// A Bin counts the chunks in one bin or free list.
type Bin struct {
	Name string `json:"bin"`
	Count
}

func (c *Count) add(size uint64) { c.Chunks, c.Bytes = c.Chunks+1, c.Bytes+size }

// newFreeSpace has every class and list, with nothing in them.
func newFreeSpace(d *heap.Description) (f FreeSpace) {
	for class := range 64 {
		f.Sizes = append(f.Sizes, SizeClass{From: 1 << class})
	}
	for _, list := range d.Lists {
		f.lists = append(f.lists, Bin{Name: list.Name})
	}
	return f
}

// addFree counts a chunk that is in a list, or in none if that is -1.
func (f *FreeSpace) addFree(c heap.ChunkInfo, list int) {
	f.FreeChunks, f.LargestFree = f.FreeChunks+1, max(f.LargestFree, c.Size)
	if f.Sizes[bits.Len64(c.Size|1)-1].add(c.Size); list >= 0 {
		f.lists[list].add(c.Size)
	}
}

// dropEmpty copies what is left, as the accounts of all processes are held at once.
func (f *FreeSpace) dropEmpty() {
	f.Sizes = slices.Clone(slices.DeleteFunc(f.Sizes, func(c SizeClass) bool { return c.Chunks == 0 }))
	f.Bins = slices.Clone(slices.DeleteFunc(slices.Clone(f.lists), func(b Bin) bool { return b.Chunks == 0 }))
}
