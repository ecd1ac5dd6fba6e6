package trace

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
)

// Calls are the calls of one process, kept in about eight bytes each until the
// Reader is closed. That is how a trace is played again though it came down a
// pipe: up to its peak, in another arena, or under another allocator.
//
// The calls of the followed process are read as a [Cursor] comes to them. Cursors
// may be used from several goroutines at once.
type Calls struct {
	Reader *Reader // the trace that they are from
	Index  int     // of the process, in [Reader.Processes], if it is not the followed one
	// HasMistakes says that a call so far is a mistake, or a write, which may be one.
	HasMistakes bool

	mu       sync.Mutex // for cursors
	unread   bool       // the reader has more
	forked   bool       // they go on from the parent's heap
	notes    []string
	sections []section
	open     encoder // the calls after the last section
	lastExec int     // the section that follows it
}

// A section is where some encoded calls are in the spool.
type section struct {
	offset     int64
	size       int32
	endsInExec bool
	mistakes   bool // it has one, or an earlier section has
}

// sectionSize is worth a write to a file, yet small enough for each process to have one open.
const sectionSize = 16 << 10

// Keep returns the calls of the followed process. Take none from the reader
// itself, before or after.
func (r *Reader) Keep() *Calls {
	// The calls are encoded by the goroutine that reads ahead, which then hands
	// over only where they are.
	encoded := &Calls{Reader: r}
	r.sections.fill = func(sections []section) (_ []section, err error) {
		const sectionsAtOnce = 4
		for encoded.sections = sections; len(encoded.sections) < sectionsAtOnce && err == nil; {
			var batch []Call
			batch, err = r.readBatch()
			err = cmp.Or(encoded.add(batch), err)
		}
		err = cmp.Or(encoded.flush(false), err)
		return encoded.sections, err
	}
	return &Calls{Reader: r, unread: true}
}

// Child returns the calls of the process that a [Spawn] starts.
func (c *Calls) Child(spawn *Call) *Calls { return c.Reader.followed.resolved[spawn.Child()] }

// Others returns the further processes that start with an empty heap, under
// [Options.AllProcesses]. The rest are reached by [Calls.Child]. Call Fill first.
func (c *Calls) Others() []*Calls {
	return slices.DeleteFunc(slices.Clone(c.Reader.followed.resolved), func(other *Calls) bool { return other == nil || other.forked })
}

// Process returns what the trace says of the process, which may be nothing.
func (c *Calls) Process() Process {
	r := c.Reader
	if r.sections.wait(); len(r.processes) == 0 {
		return Process{}
	}
	return r.processes[cmp.Or(c.Index, r.followed.index)]
}

// NeedsParent reports whether the process ends on a heap that it has inherited, and
// whose earlier calls are not among its own.
func (c *Calls) NeedsParent() bool { return c.forked && c.lastExec == 0 }

// Notes is [Reader.Notes] for this process.
func (c *Calls) Notes() []string {
	if c.Index == 0 {
		return c.Reader.Notes()
	}
	return slices.Concat(c.Reader.notes, c.notes)
}

// Fill reads the rest of the trace.
func (c *Calls) Fill(ctx context.Context) error {
	for n := 0; ctx.Err() == nil; {
		sections, err := c.sectionsUpTo(n)
		if err != nil || len(sections) == n {
			return err
		}
		n = len(sections)
	}
	return ctx.Err()
}

// sectionsUpTo returns the sections so far, with number n among them if there is one.
func (c *Calls) sectionsUpTo(n int) (_ []section, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.unread && n == len(c.sections) && err == nil {
		err = c.read()
	}
	return c.sections, err
}

// read takes some more sections from the reader. An error comes after the sections before it.
func (c *Calls) read() error {
	sections, err := c.Reader.sections.next()
	for _, section := range sections {
		c.addSection(section)
	}
	if c.unread = !errors.Is(err, io.EOF); !c.unread || len(sections) > 0 {
		return nil
	}
	return err
}

func (c *Calls) addSection(s section) {
	if c.sections, c.HasMistakes = append(c.sections, s), s.mistakes; s.endsInExec {
		c.lastExec = len(c.sections)
	}
}

func (c *Calls) add(calls []Call) error {
	for calls = c.open.addUsual(calls); len(calls) > 0; calls = c.open.addUsual(calls[1:]) {
		call := &calls[0]
		c.HasMistakes = c.HasMistakes || call.Pointer.Bad() || call.Op == Write || call.Overflows()
		if c.open.addUnusual(call); call.Op == Exec {
			if err := c.flush(true); err != nil {
				return err
			}
		}
	}
	if len(c.open.bytes) < sectionSize {
		return nil
	}
	return c.flush(false)
}

// flush moves the open calls to the spool.
func (c *Calls) flush(endsInExec bool) error {
	if len(c.open.bytes) == 0 {
		return nil
	}
	offset := c.Reader.spool.Size()
	if _, err := c.Reader.spool.Write(c.open.bytes); err != nil {
		return err
	}
	c.addSection(section{offset, int32(len(c.open.bytes)), endsInExec, c.HasMistakes})
	c.open = encoder{bytes: c.open.bytes[:0]}
	return nil
}
