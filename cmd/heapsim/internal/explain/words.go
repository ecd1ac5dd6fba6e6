package explain

import (
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/parts"
)

// wordsShown is more than any one decision writes.
const wordsShown = 32

// wordsIn describes the writes among events, and counts those it leaves out.
func (t *story) wordsIn(events []event.Event) (written []Word, more int) {
	for i, ev := range events {
		w, isWrite := ev.(event.Wrote)
		switch {
		case !isWrite:
		case len(written) == wordsShown:
			more++
		default:
			role, meaning := parts.Written(t.machine.Heap, w, markAfter(events[i:]))
			written = append(written, Word{w.Addr, w.Old, w.New, role, meaning})
		}
	}
	return written, more
}

// markAfter returns the marking that some writes were for, if they were for one.
func markAfter(events []event.Event) (marked event.Marked) {
	for _, ev := range events {
		if _, isWrite := ev.(event.Wrote); !isWrite {
			marked, _ = ev.(event.Marked)
			break
		}
	}
	return marked
}
