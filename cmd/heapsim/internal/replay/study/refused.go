package study

import (
	"errors"
	"fmt"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay/account"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
)

// whyRefused says what a request found in the heap.
func whyRefused(r *replay.Refusal, a *account.Account, noun string) string {
	if errors.Is(r, heap.ErrOverflow) {
		return fmt.Sprintf("%s asks for more than a %d-bit heap can hold", r.Call, r.Heap.Bits)
	}
	if a == nil {
		return r.Call + " found no room"
	}
	free, unused := a.Bytes.Free(), r.Capacity()-a.Footprint
	cause := "too little memory is left"
	if r.Size > r.Capacity() {
		cause = "it is larger than all that the system has"
	} else if r.Size < free+unused {
		cause = "that many bytes are left, but no one piece can hold its " + noun
	}
	found := "the heap has no free " + noun
	if a.FreeChunks == 1 {
		found = "the heap has one free " + noun + ", of " + words.Count(free, "byte")
	} else if a.FreeChunks > 1 {
		found = fmt.Sprintf("the heap has %s free in %s, the largest of %s",
			words.Count(free, "byte"), words.Count(a.FreeChunks, noun), words.Count(a.LargestFree, "byte"))
	}
	return fmt.Sprintf("%s failed: %s; %s; the system has %s left", r.Call, cause, found, words.Count(unused, "byte"))
}
