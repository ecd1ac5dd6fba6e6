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
	next    int // section; the open calls count as one after the last
	bytes   []byte
	decoder decoder // of bytes
	batch   [batchCalls]Call
	unread  []Call // put back, to be the next batch
	stack   callstack.Stack
}

// Stack is [Reader.Stack], but the frames are valid only until more are asked for.
func (c *Cursor) Stack(id StackID) callstack.Stack {
	c.stack = c.calls.Reader.stacks.get(id, c.stack[:0])
	return c.stack
}

// NextBatch returns some calls, which are valid until more are asked for. After
// the last it returns [io.EOF]; any other error is an [*Error].
func (c *Cursor) NextBatch() (calls []Call, err error) {
	if len(c.unread) > 0 {
		calls, c.unread = c.unread, nil
		return calls, nil
	}
	if c.decoder.at == len(c.decoder.bytes) {
		if err := c.readSection(); err != nil {
			return nil, err
		}
	}
	return c.decoder.decode(c.batch[:]), nil
}

func (c *Cursor) readSection() error {
	kept := c.calls
	sections, err := kept.sectionsUpTo(c.next)
	switch {
	case err != nil:
		return err
	case c.next < len(sections):
		section := sections[c.next]
		c.bytes = slices.Grow(c.bytes[:0], int(section.size))[:section.size]
		if _, err := kept.Reader.spool.ReadAt(c.bytes, section.offset); err != nil {
			return &Error{kept.Reader.Name, 0, fmt.Errorf("cannot read the kept calls again: %w", err)}
		}
		c.decoder = decoder{bytes: c.bytes}
	case c.next == len(sections) && len(kept.open.bytes) > 0:
		c.decoder = decoder{bytes: kept.open.bytes}
	default:
		return io.EOF
	}
	c.next++
	return nil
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
