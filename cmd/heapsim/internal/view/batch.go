package view

import (
	"bytes"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
)

// batch is a run of calls that the page can show without any of the others. It
// is gzipped as it is written, and has the shape {start, gauges, calls}.
type batch struct {
	first       int // the number of its first call
	startWeight int // the changes that make the tables as they were before that
	weight      int // its calls' changes and decisions
	calls       int
	latest      call // is written when the next starts, since it may get more decisions until then
	decisions   int  // of that call

	pending text
	zipping text // what a goroutine is compressing meanwhile
	busy    sync.WaitGroup
	zipper  *gzip.Writer
	zipped  bytes.Buffer
	earlier [][]byte // what zipped held before; one growing buffer would waste room
}

// packedBatch is a batch as gzipped JSON.
type packedBatch struct {
	First  int    `json:"first"`
	Packed []byte `json:"packed"`
}

// lightestBatch is the weight that unpacks in a few milliseconds.
const lightestBatch = 20_000

// newBatch starts from the tables as they are.
func newBatch(first int, t *tables, g gauges) *batch {
	b := &batch{first: first, pending: text(`{"start":[`)}
	b.zipper, _ = gzip.NewWriterLevel(&b.zipped, compression)
	t.repeat(func() {
		b.pending = t.log.moveTo(b.pending)
		b.flushIfLong()
	})
	b.startWeight, b.pending = t.log.count, b.pending.raw(`],"gauges":`).value(g).raw(`,"calls":[`)
	t.log.restart()
	return b
}

// compression is the level past which a page hardly shrinks.
const compression = 5

func (b *batch) flushIfLong() {
	if len(b.pending) >= 256<<10 {
		b.flush()
	}
}

// flush has what is pending compressed. That only writes to memory, so it cannot fail.
func (b *batch) flush() {
	b.busy.Wait()
	b.pending, b.zipping = b.zipping[:0], b.pending
	b.busy.Go(func() {
		_, _ = b.zipper.Write(b.zipping)
		b.earlier = append(b.earlier, bytes.Clone(b.zipped.Next(b.zipped.Len())))
	})
}

func (b *batch) startCall() {
	if b.endCall(); b.calls > 0 {
		b.pending = b.pending.raw(",")
	}
	b.pending, b.calls, b.decisions = b.pending.raw(`{"decisions":[`), b.calls+1, 0
}

// endCall adds the latest call's own keys to the object that has its decisions.
func (b *batch) endCall() {
	if b.calls > 0 {
		b.pending = b.pending.raw("]")
		brace := len(b.pending)
		b.pending = b.pending.value(&b.latest)
		b.pending[brace] = ','
	}
	b.flushIfLong()
}

// addDecision takes the changes out of their log.
func (b *batch) addDecision(d *shownDecision, changes *changeLog) {
	t := b.pending
	if b.decisions++; b.decisions > 1 {
		t = t.raw(",")
	}
	t = t.raw(`{"text":`).quoted(d.text).list(`,"about":`, d.about).list(`,"bins":`, d.bins).list(`,"followed":`, d.followed)
	if d.mistake {
		t = t.raw(`,"mistake":true`)
	}
	if changes.count > 0 {
		t = changes.moveTo(t.raw(`,"changes":[`)).raw("]")
	}
	b.pending, b.weight = t.raw("}"), b.weight+1+changes.count
	changes.restart()
}

// isFull reports whether to start another batch. Each repeats the whole tables, so
// a larger heap gets longer batches, and the page grows no faster than the run.
func (b *batch) isFull() bool { return b.weight >= max(lightestBatch, 3*b.startWeight) }

func (b *batch) pack() packedBatch {
	b.endCall()
	b.pending = b.pending.raw("]}")
	b.flush()
	b.busy.Wait()
	_ = b.zipper.Close()
	return packedBatch{b.first, slices.Concat(append(b.earlier, b.zipped.Bytes())...)}
}
