package account

import (
	"math/bits"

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

type freeCounts struct {
	byClass     [64]Count
	byList      []Bin
	description *heap.Description
	largest     uint64
}

func newFreeCounts(d *heap.Description) freeCounts {
	f := freeCounts{description: d}
	for _, list := range d.Lists {
		f.byList = append(f.byList, Bin{Name: list.Name})
	}
	return f
}

func (c *Count) add(size uint64) { c.Chunks, c.Bytes = c.Chunks+1, c.Bytes+size }

func (f *freeCounts) add(c heap.ChunkInfo) {
	f.largest = max(f.largest, c.Size)
	f.byClass[bits.Len64(c.Size|1)-1].add(c.Size)
	if c.State == heap.Binned && len(f.byList) > 0 {
		f.byList[f.description.ListFor(c.Size)].add(c.Size)
	}
}

// sum leaves out the classes and the bins that are empty.
func (f *freeCounts) sum() FreeSpace {
	space := FreeSpace{LargestFree: f.largest, lists: f.byList}
	for class, count := range f.byClass {
		if count.Chunks > 0 {
			space.FreeChunks += count.Chunks
			space.Sizes = append(space.Sizes, SizeClass{1 << class, count})
		}
	}
	for _, list := range f.byList {
		if list.Chunks > 0 {
			space.Bins = append(space.Bins, list)
		}
	}
	return space
}
