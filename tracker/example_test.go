package tracker_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/heapsim/heapsim/tracker"
)

func Example() {
	mem, err := tracker.New(tracker.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer mem.Close()

	name, _ := mem.Malloc(5)
	_ = mem.Write(name, []byte("hello\x00")) // no room for the NUL
	_ = mem.Free(name)
	_ = mem.Free(name)
	_, _ = mem.Malloc(100)

	for f := range mem.Report().Findings() {
		fmt.Println(f.Kind, "of block", f.Block.ID, "from line", f.Block.AllocatedAt.Top().Line)
	}
	// Output:
	// overrun of block 1 from line 18
	// double-free of block 1 from line 18
	// leak of block 2 from line 22
}

// A stale pointer is refused even when a new block has its address.
func ExampleTracker_Free() {
	mem, _ := tracker.New(tracker.Options{})
	defer mem.Close()

	old, _ := mem.Malloc(24)
	_ = mem.Free(old)
	fresh, _ := mem.Malloc(24)
	fmt.Println(old.Addr() == fresh.Addr())
	fmt.Println(errors.Is(mem.Free(old), tracker.DoubleFree), mem.Free(fresh))
	// Output:
	// true
	// true <nil>
}

func ExampleTracker_LiveSince() {
	mem, _ := tracker.New(tracker.Options{})
	defer mem.Close()
	_, _ = mem.Strdup("set up once")

	mark := mem.Mark()
	_, _ = mem.Calloc(4, 8)
	for _, block := range mem.LiveSince(mark) {
		fmt.Println(block.Label(), block.Type, block.Size)
	}
	// Output:
	// #2 calloc 32
}
