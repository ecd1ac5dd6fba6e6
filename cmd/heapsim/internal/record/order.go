package record

import (
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

// A call is an entry whose stack has been given a number.
type call struct {
	entry
	stack trace.StackID
}

// An exit holds the frees of the C library's cleanup until the image is done.
// They were made in a copy of the process, and the original may yet free some
// of the same blocks.
type exit struct {
	cleanup  []call
	released map[uint64]bool // by the original, since the copy was made
}

// place writes a call, now or later, so that no address is handed out in the
// trace before the call that gave it up.
func (t *transcript) place(img *image, c call) {
	if img.exit != nil {
		switch c.kind {
		case kindCleanup:
			img.exit.cleanup = append(img.exit.cleanup, c)
			return
		case kindFree, kindRealloc:
			img.exit.released[c.a] = true
		}
	}
	if c.state == stateOvertaken {
		img.waiting = append(img.waiting, c)
		return
	}
	t.settle(img, c)
}

// settle writes a call now. A realloc gives up its old address somewhere
// between its call and its return, so one that is still waiting must go first
// if this call has been given that address.
func (t *transcript) settle(img *image, c call) {
	if len(img.waiting) > 0 && c.c != 0 {
		t.resume(img, func(w call) bool { return w.kind == kindRealloc && w.a == c.c })
	}
	t.writeCall(img, c)
}

// resume settles the first waiting call that matches, if there is one.
func (t *transcript) resume(img *image, matches func(call) bool) {
	if i := slices.IndexFunc(img.waiting, matches); i >= 0 {
		c := img.waiting[i]
		img.waiting = slices.Delete(img.waiting, i, i+1)
		t.settle(img, c)
	}
}

// finish writes what an image still holds back.
func (t *transcript) finish(img *image) {
	for len(img.waiting) > 0 {
		t.resume(img, func(call) bool { return true })
	}
	if img.exit != nil {
		for _, c := range img.exit.cleanup {
			if !img.exit.released[c.a] {
				t.writeCall(img, c)
			}
		}
		img.exit = nil
	}
}
