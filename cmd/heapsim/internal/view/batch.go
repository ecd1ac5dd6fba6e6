package view

import (
	"bytes"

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
	zipper  *gzip.Writer
	zipped  bytes.Buffer
}

// packedBatch is a batch as gzipped JSON.
type packedBatch struct {
	First  int    `json:"first"`
	Packed []byte `json:"packed"`
}

// lightestBatch is the weight that unpacks in a few milliseconds.
const lightestBatch = 20_000

func newBatch(first int, start changeLog, g gauges) *batch {
	b := &batch{first: first, startWeight: start.count}
	b.zipper, _ = gzip.NewWriterLevel(&b.zipped, compression)
	b.pending = b.pending.raw(`{"start":[`)
	b.flush()
	_, _ = b.zipper.Write(start.text)
	b.pending = b.pending.raw(`],"gauges":`).value(g).raw(`,"calls":[`)
	return b
}

// compression is the level past which a page hardly shrinks.
const compression = 6

// flush compresses what is pending. That only writes to memory, so it cannot fail.
func (b *batch) flush() {
	_, _ = b.zipper.Write(b.pending)
	b.pending = b.pending[:0]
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
	b.flush()
}

func (b *batch) addDecision(d *shownDecision, changes changeLog) {
	t := b.pending
	if b.decisions++; b.decisions > 1 {
		t = t.raw(",")
	}
	t = t.raw(`{"text":`).quoted(d.text).list(`,"about":`, d.about).list(`,"bins":`, d.bins).list(`,"followed":`, d.followed)
	if d.mistake {
		t = t.raw(`,"mistake":true`)
	}
	if changes.count > 0 {
		t = append(t.raw(`,"changes":[`), changes.text...).raw("]")
	}
	b.pending, b.weight = t.raw("}"), b.weight+1+changes.count
}

// isFull reports whether to start another batch. Each repeats the whole tables, so
// a larger heap gets longer batches, and the page grows no faster than the run.
func (b *batch) isFull() bool { return b.weight >= max(lightestBatch, 3*b.startWeight) }

func (b *batch) pack() packedBatch {
	b.endCall()
	b.pending = b.pending.raw("]}")
	b.flush()
	_ = b.zipper.Close()
	return packedBatch{b.first, bytes.Clone(b.zipped.Bytes())}
}
