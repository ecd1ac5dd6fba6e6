package trace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
)

// All returns a cursor at the first call.
func (c *Calls) All() *Cursor { return &Cursor{calls: c} }

// LastProgram returns a cursor at the first call after the last exec, from which
// on the calls shape the heap at the end. Call Fill first.
func (c *Calls) LastProgram() *Cursor { return &Cursor{calls: c, next: c.lastExec} }

// A Cursor reads kept calls in order.
type Cursor struct {
	calls   *Calls
	next    int // piece; the open calls count as one after the last
	bytes   []byte
	batch   []Call
	unread  []Call
	decoded uint64 // calls, up to the end of batch
	stack   callstack.Stack
}

// From returns a second cursor, which goes on after the first n of this one's
// calls. That place must be within the latest batch.
func (c *Cursor) From(n uint64) *Cursor {
	rest := slices.Clone(c.batch[len(c.batch)-int(c.decoded-n):])
	return &Cursor{calls: c.calls, next: c.next, batch: rest, unread: rest, decoded: c.decoded}
}

// Stack is [Reader.Stack], but the frames are valid only until more are asked for.
func (c *Cursor) Stack(id StackID) callstack.Stack {
	c.stack = c.calls.reader.stacks.get(id, c.stack[:0])
	return c.stack
}

// NextBatch is [Reader.NextBatch].
func (c *Cursor) NextBatch() (calls []Call, err error) {
	kept := c.calls
	pieces, err := kept.piecesUpTo(c.next)
	switch {
	case err != nil:
		return nil, err
	case len(c.unread) > 0:
		calls, c.unread = c.unread, nil
		return calls, nil
	case c.next < len(pieces):
		piece := pieces[c.next]
		c.bytes = slices.Grow(c.bytes[:0], int(piece.size)+len(window{}))[:piece.size]
		if _, err := kept.reader.spool.ReadAt(c.bytes, piece.offset); err != nil {
			return nil, &Error{kept.reader.name, 0, fmt.Errorf("cannot read the kept calls again: %w", err)}
		}
	case c.next == len(pieces) && len(kept.open.bytes) > 0:
		c.bytes = slices.Grow(append(c.bytes[:0], kept.open.bytes...), len(window{}))
	default:
		return nil, io.EOF
	}
	c.next++
	c.batch = decode(c.bytes, c.batch[:0])
	c.decoded += uint64(len(c.batch))
	return c.batch, nil
}

// Each visits the rest of the calls.
func (c *Cursor) Each(ctx context.Context, visit func(*Call)) error {
	for ctx.Err() == nil {
		calls, err := c.NextBatch()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for i := range calls {
			visit(&calls[i])
		}
	}
	return ctx.Err()
}
