// Package explain says in plain words why each call did what it did.
//
// It reads the events that the allocator emitted during the call, and never
// works a decision out for itself. A cursor moves along those events
// (story.go), and each sentence uses up the ones that it tells of:
//
//	Requested                    20 + 4 for the head makes a 24-byte chunk
//	Missed                       small bins 3 and 4 are empty, ...
//	Searching, Examined, Chose   tree bin 2 is the lowest with a chunk; ...
//	Unlisted                     take it out of tree bin 2
//	Split, Marked, Marked        split: 24 bytes for d, and 584 become dv
//
// The sentences are in dlmalloc's terms or the textbook's, in the files of those
// names. Any other allocator (other.go) gets a plain one for each fact.
//
// The result is data, a [Narration], so that a page can step through it one
// decision at a time. A [Printer] writes it for a terminal.
package explain

import (
	"bytes"
	"path/filepath"
	"strconv"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/parts"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/textbook"
)

// Narration is the story of one call. It outlasts its step, but the narrator uses
// the slice of its sentences again for the next call.
type Narration struct {
	Place     string // "line 9" of the script or the trace, or a program's "app.c:6"; may be empty
	Heading   string // the call, such as "d = malloc(20)"
	Sentences []Sentence
}

// Sentence is one decision, or one thing done.
type Sentence struct {
	Text string
	// From and To are its share of the events, Step.Events[From:To]. The shares
	// follow each other without gaps, and may be empty.
	From, To int
	Chunks   []chunk.Span // what it is about
	Words    []Word       // the tags and links written, in order
	// MoreWords counts the words left out of a sentence that sums up a long run.
	MoreWords int
	Mistake   bool // it tells of a finding
}

// Word is one tag or link that the allocator wrote.
type Word struct {
	Addr     heap.Addr
	Old, New uint64
	Role     string // such as "head of 0x10000" or "fd of small bin 3's head"
	Meaning  string // of the new value, such as "24 | PINUSE"; may be empty
}

// Narrator explains the calls of one machine.
type Narrator struct {
	// OmitWords leaves the words out of sentences, which saves half of the time.
	OmitWords bool

	machine   *machine.Machine
	layout    *chunk.Layout
	terms     *parts.Terms
	guard     uint64
	sentences []Sentence // of the latest call
}

// New returns a narrator for m.
func New(m *machine.Machine) *Narrator {
	return &Narrator{
		machine: m,
		layout:  m.Heap.Layout(),
		terms:   parts.TermsOf(m.Heap),
		guard:   m.Tracker.Guard(),
	}
}

// Narrate explains a step. Call it from a watcher of the machine, since it
// looks up the names of blocks.
func (n *Narrator) Narrate(step *machine.Step) Narration {
	t := &story{Narrator: n, step: step}
	n.sentences = n.sentences[:0]
	t.opening()
	switch n.machine.Heap.(type) {
	case *heap.Heap:
		t.tellAll((&dlmalloc{story: t}).tell)
	case *textbook.Heap:
		t.tellAll((&book{story: t, options: n.machine.Settings.Textbook}).tell)
	default:
		t.tellOther()
	}
	t.closing()
	return Narration{Place: n.placeOf(step), Heading: heading(step.Call), Sentences: t.sentences}
}

// Locate returns the list that an event took place in, or -1, and the address of
// the link that it followed down a trie, or 0.
func (n *Narrator) Locate(ev event.Event) (list int, link heap.Addr) {
	switch e := ev.(type) {
	case event.Listed:
		return e.List, 0
	case event.Unlisted:
		return e.List, 0
	case textbook.Searching:
		return e.List, 0
	}
	return n.locateInBins(ev)
}

func (n *Narrator) placeOf(step *machine.Step) string {
	if top := n.machine.Tracker.Frames(step.Site).Top(); top.Line != 0 && top.File != n.machine.File() {
		return words.Plain(filepath.Base(top.File)) + ":" + strconv.Itoa(top.Line)
	} else if step.Line != 0 {
		return "line " + strconv.Itoa(step.Line)
	}
	return ""
}

func heading(call machine.Call) string {
	if call.Func == "" {
		call.Func = operator(&call)
	}
	if call.Func == "strcpy" { // the program did not write the NUL out
		call.Data = bytes.TrimSuffix(call.Data, []byte{0})
	}
	return words.Plain(call.String())
}
