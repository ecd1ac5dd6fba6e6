package tracker

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/heapsim/heapsim/heap"
)

// Kind is a kind of mistake. It is an error, so that
// errors.Is(err, tracker.DoubleFree) works.
type Kind string

// The kinds of finding.
const (
	Leak           Kind = "leak"
	Overrun        Kind = "overrun"
	Underrun       Kind = "underrun"
	DoubleFree     Kind = "double-free"
	InvalidFree    Kind = "invalid-free"
	InvalidRealloc Kind = "invalid-realloc"
	UseAfterFree   Kind = "use-after-free"
	InvalidAccess  Kind = "invalid-access"
	SizeOverflow   Kind = "size-overflow"
	HeapCorruption Kind = "heap-corruption"
	MismatchedFree Kind = "mismatched-free"
)

// The kinds that others find, and add with [Tracker.Note]: a real
// program's death, and the mistakes of an allocator that is under test.
const (
	Crash          Kind = "crash"
	Misaligned     Kind = "misaligned"
	Overlap        Kind = "overlap"
	OutsideHeap    Kind = "outside-heap"
	PayloadChanged Kind = "payload-changed"
	OutOfMemory    Kind = "out-of-memory"
	Hang           Kind = "hang"
)

var kinds = []Kind{
	Leak, Overrun, Underrun, DoubleFree, InvalidFree, InvalidRealloc,
	UseAfterFree, InvalidAccess, SizeOverflow, HeapCorruption, MismatchedFree,
	Crash, Misaligned, Overlap, OutsideHeap, PayloadChanged, OutOfMemory, Hang,
}

func (k Kind) Error() string { return string(k) }

// Finding is one mistake. Fields that do not apply are zero.
type Finding struct {
	Kind    Kind
	Message string
	Block   Block     // the block concerned
	Addr    heap.Addr // the bad pointer, or the first bad byte
	Offset  int64     // of that byte from the start of the block
	Found   []byte    // what an unchecked write left there, up to 16 bytes

	At      Site // where the mistake was made or, if Noticed, where it came to light
	Noticed bool
	FreedAt Site
	Repeats int // how often the same site did the same to the same block again

	cause  error
	madeAt uint64 // when it was last made, by [findings.made]
	number int    // its place among those that are kept, from 1
}

// String returns the kind and the message.
func (f Finding) String() string { return string(f.Kind) + ": " + f.Message }

// Error is the error of a call that made a finding.
type Error struct{ Finding }

func (e *Error) Error() string { return e.String() }

// Unwrap returns the finding's [Kind], and the heap's own error if it had one.
func (e *Error) Unwrap() []error {
	if e.cause == nil {
		return []error{e.Kind}
	}
	return []error{e.Kind, e.cause}
}

// asError returns an [*Error], or nil if there is no finding.
func (f *Finding) asError() error {
	if f == nil {
		return nil
	}
	return &Error{*f}
}

// Findings returns the mistakes found so far, in order. Unlike
// [Tracker.Report] it checks nothing anew, and has no leaks.
func (t *Tracker) Findings() []Finding {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.findings.from(0)
}

// FindingsAfter returns the findings that were made or repeated after some number
// of mistakes, and that number as it is now.
func (t *Tracker) FindingsAfter(mistakes uint64) (found []Finding, now uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, f := range t.findings.list {
		if f.madeAt > mistakes {
			found = append(found, *f)
		}
	}
	return found, t.findings.made
}

// Note adds a mistake that the caller has found by its own means. It is
// ignored, logged and reported like any other.
//
//go:noinline
func (t *Tracker) Note(kind Kind, addr heap.Addr, message string) {
	t.enter(returnAddress())
	defer t.mu.Unlock()
	// With no block to tell two mistakes on one line apart, the message does.
	t.report(kind, uint64(crc32.ChecksumIEEE([]byte(message))), addr, func(f *Finding) { f.Addr, f.Message = addr, message })
}

type findings struct {
	list    []*Finding
	byKey   map[findingKey]*Finding
	made    uint64   // mistakes so far, repeats included
	fresh   *Finding // the first that the free in progress has made
	dropped uint64   // past MaxFindings
	// undescribed stands for the latest of those, so that a flood costs no memory.
	undescribed Finding
}

// findingKey is what makes two findings the same mistake, as in a loop that
// writes one byte after another past the end of a block.
type findingKey struct {
	kind Kind
	site SiteID
	id   uint64
	addr heap.Addr
}

func (fs *findings) from(start int) (list []Finding) {
	list = slices.Grow(list, len(fs.list)-start)
	for _, f := range fs.list[start:] {
		list = append(list, *f)
	}
	return list
}

// repeat counts and returns the earlier finding with this key, if there is one.
func (fs *findings) repeat(key findingKey) *Finding {
	f := fs.byKey[key]
	if f != nil {
		fs.made++
		f.Repeats, f.madeAt = f.Repeats+1, fs.made
	}
	return f
}

// report makes a finding at the present site, which describe completes. It
// returns nil if the finding is to be ignored.
func (t *Tracker) report(kind Kind, id uint64, addr heap.Addr, describe func(*Finding)) *Finding {
	fs, key := &t.findings, findingKey{kind, t.here, id, addr}
	if f := fs.repeat(key); f != nil {
		return f
	}
	f := &fs.undescribed
	if len(fs.list) < t.options.MaxFindings || len(t.options.Ignore) > 0 || kind == SizeOverflow {
		f = &Finding{Kind: kind, At: t.sites.site(t.here)}
		describe(f)
	} else {
		*f = Finding{Kind: kind, At: t.sites.site(t.here), Message: "one of too many findings to describe"}
	}
	if t.ignores(f) {
		return nil
	}
	if len(fs.list) < t.options.MaxFindings {
		if fs.byKey == nil {
			fs.byKey = map[findingKey]*Finding{}
		}
		fs.list, fs.byKey[key], f.number = append(fs.list, f), f, len(fs.list)+1
	} else {
		fs.dropped++
	}
	fs.made++
	fs.fresh, f.madeAt = cmp.Or(fs.fresh, f), fs.made
	t.logFinding(f)
	if t.options.OnFinding != nil {
		t.options.OnFinding(*f)
	}
	return f
}

const excerptSize = 16

func excerpt(found []byte) []byte { return slices.Clone(found[:min(len(found), excerptSize)]) }

func hexBytes(found []byte) string {
	if len(found) > excerptSize {
		return fmt.Sprintf("% x ...", found[:excerptSize])
	}
	return fmt.Sprintf("% x", found)
}
