package account

import (
	"math/bits"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/heap"
)

// FreeSpace describes the free chunks, dv and top among them.
type FreeSpace struct {
	FreeChunks  uint64      `json:"free_chunks"`
	LargestFree uint64      `json:"largest_free"`
	Sizes       []SizeClass `json:"free_sizes,omitempty"`
	Bins        []Bin       `json:"bins,omitempty"`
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

// A Bin counts the chunks in one bin.
type Bin struct {
	Bin  bins.Bin `json:"-"`
	Name string   `json:"bin"`
	Count
}

type freeCounts struct {
	byClass [64]Count
	byBin   [bins.Count]Count
	largest uint64
}

func (c *Count) add(size uint64) { c.Chunks, c.Bytes = c.Chunks+1, c.Bytes+size }

func (f *freeCounts) add(c heap.ChunkInfo) {
	f.largest = max(f.largest, c.Size)
	f.byClass[bits.Len64(c.Size|1)-1].add(c.Size)
	if c.State == heap.Binned {
		f.byBin[bins.For(c.Size)].add(c.Size)
	}
}

// sum leaves out the classes and the bins that are empty.
func (f *freeCounts) sum() FreeSpace {
	space := FreeSpace{LargestFree: f.largest}
	for class, count := range f.byClass {
		if count.Chunks > 0 {
			space.FreeChunks += count.Chunks
			space.Sizes = append(space.Sizes, SizeClass{1 << class, count})
		}
	}
	for bin := range bins.Count {
		if count := f.byBin[bin]; count.Chunks > 0 {
			space.Bins = append(space.Bins, Bin{bin, bin.String(), count})
		}
	}
	return space
}
