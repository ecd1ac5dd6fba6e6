package trace

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
)

// Calls are the calls of one process, kept in about ten bytes each until the
// Reader is closed. That is how a trace is played again though it came down a
// pipe: up to its peak, in another arena, or under another allocator.
//
// The calls of the followed process are read as a [Cursor] comes to them. Cursors
// may be used from several goroutines at once.
type Calls struct {
	Index int // of the process, in [Reader.Processes], if it is not the followed one

	mu     sync.Mutex // for cursors
	reader *Reader
	unread bool // the reader has more
	forked bool // they go on from the parent's heap
	notes  []string
	pieces []piece
	open   encoder // the calls after the last piece

	lastExec int // the piece that follows it
	mistakes bool
}

// A piece is where some encoded calls are in the spool.
type piece struct {
	offset     int64
	size       int32
	endsInExec bool
	mistakes   bool // it has one, or an earlier piece has
}

// pieceSize is under a thousand calls, so that decoded they stay in the cache.
const pieceSize = 8 << 10

// Keep returns the calls of the followed process. Take none from the reader
// itself, before or after.
func (r *Reader) Keep() *Calls {
	// The calls are encoded by the goroutine that reads ahead, which then hands
	// over a tenth of the bytes.
	encoded := &Calls{reader: r}
	var batch []Call
	r.pieces.fill = func(pieces []piece) (_ []piece, err error) {
		const piecesAtOnce = 16
		for encoded.pieces = pieces; len(encoded.pieces) < piecesAtOnce && err == nil; {
			batch, err = r.readBatch(batch)
			err = cmp.Or(encoded.add(batch), err)
		}
		err = cmp.Or(encoded.flush(false), err)
		return encoded.pieces, err
	}
	return &Calls{reader: r, unread: true}
}

// Reader returns the trace that the calls are from.
func (c *Calls) Reader() *Reader { return c.reader }

// Child returns the calls of the process that a [Spawn] starts.
func (c *Calls) Child(spawn *Call) *Calls { return c.reader.followed.resolved[spawn.Child()] }

// Others returns the further processes that start with an empty heap, under
// [Options.AllProcesses]. The rest are reached by [Calls.Child]. Call Fill first.
func (c *Calls) Others() []*Calls {
	return slices.DeleteFunc(slices.Clone(c.reader.followed.resolved), func(other *Calls) bool { return other == nil || other.forked })
}

// Process returns what the trace says of the process, which may be nothing.
func (c *Calls) Process() Process {
	if c.Index == 0 {
		return c.reader.Followed()
	}
	return c.reader.processes[c.Index]
}

// NeedsParent reports whether the process ends on a heap that it has inherited, and
// whose earlier calls are not among its own.
func (c *Calls) NeedsParent() bool { return c.forked && c.lastExec == 0 }

// Notes is [Reader.Notes] for this process.
func (c *Calls) Notes() []string {
	if c.Index == 0 {
		return c.reader.Notes()
	}
	return slices.Concat(c.reader.notes, c.notes)
}

// HasMistakes reports whether any call so far is a mistake, or a write, which may be one.
func (c *Calls) HasMistakes() bool { return c.mistakes }

// Fill reads the rest of the trace.
func (c *Calls) Fill(ctx context.Context) error {
	for n := 0; ctx.Err() == nil; {
		pieces, err := c.piecesUpTo(n)
		if err != nil || len(pieces) == n {
			return err
		}
		n = len(pieces)
	}
	return ctx.Err()
}

// piecesUpTo returns the pieces so far, with number n among them if there is one.
func (c *Calls) piecesUpTo(n int) (_ []piece, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.unread && n == len(c.pieces) && err == nil {
		err = c.read()
	}
	return c.pieces, err
}

// read takes some more pieces from the reader. An error comes after the pieces before it.
func (c *Calls) read() error {
	pieces, err := c.reader.pieces.next()
	for _, piece := range pieces {
		c.addPiece(piece)
	}
	if c.unread = !errors.Is(err, io.EOF); !c.unread || len(pieces) > 0 {
		return nil
	}
	return err
}

func (c *Calls) addPiece(p piece) {
	if c.pieces, c.mistakes = append(c.pieces, p), p.mistakes; p.endsInExec {
		c.lastExec = len(c.pieces)
	}
}

func (c *Calls) add(calls []Call) error {
	for i := range calls {
		call := &calls[i]
		c.mistakes = c.mistakes || call.Pointer.Bad() || call.Op == Write || call.Overflows()
		if c.open.add(call); len(c.open.bytes) >= pieceSize || call.Op == Exec {
			if err := c.flush(call.Op == Exec); err != nil {
				return err
			}
		}
	}
	return nil
}

// flush moves the open calls to the spool.
func (c *Calls) flush(endsInExec bool) error {
	if len(c.open.bytes) == 0 {
		return nil
	}
	offset, err := c.reader.spool.Append(c.open.bytes)
	if err != nil {
		return err
	}
	c.addPiece(piece{offset, int32(len(c.open.bytes)), endsInExec, c.mistakes})
	c.open = encoder{bytes: c.open.bytes[:0]}
	return nil
}
