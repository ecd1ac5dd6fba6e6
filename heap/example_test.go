package heap_test

import (
	"fmt"
	"log"

	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap"
)

func Example() {
	h, err := heap.New(heap.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	a, _ := h.Malloc(100)
	b, _ := h.Malloc(20)
	fmt.Println(a, b, h.Free(a))
	for c, fault := range h.Chunks() {
		if fault != nil {
			log.Panic(fault)
		}
		fmt.Println(c.Chunk, c.Size, c.State)
	}
	// Output:
	// 0x10008 0x10070 <nil>
	// 0x10000 104 free
	// 0x10068 24 live
	// 0x10080 3928 top
}

func ExampleHeap_Observe() {
	h, _ := heap.New(heap.Options{})
	defer h.Close()
	a, _ := h.Malloc(100)
	b, _ := h.Malloc(20)
	_ = h.Free(a)

	h.Observe(func(ev event.Event) {
		if merged, ok := ev.(event.Merged); ok {
			fmt.Println("merge", merged.Low, merged.High)
		}
	})
	_ = h.Free(b)
	// Output:
	// merge {0x10000 104} {0x10068 24}
	// merge {0x10000 128} {0x10080 3928}
}

// One byte too many lands in the next chunk's head, and breaks its free.
func ExampleHeap_Bytes() {
	h, _ := heap.New(heap.Options{})
	defer h.Close()
	a, _ := h.Malloc(12)
	b, _ := h.Malloc(12)

	memory, _ := h.Bytes(a, 13)
	copy(memory, "twelve bytes\x00")
	fmt.Println(h.Free(b))
	// Output:
	// chunk 0x10010: head is 0x0, expected CINUSE set, as in a live chunk
}
