package replay

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/spool"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/tracker"
)

// A call is kept as one byte for its kind and its pointer's, then as varints:
// the step from the last line, its stack, its two slots, its size, and the one
// further number that some calls have.
const longestCall = 1 + 6*binary.MaxVarintLen64

const batchSize = 32 << 10

// A Tape is a [Source] that keeps the calls which pass through it. It keeps
// those that shape the heap at the end: none that failed, and none from before
// an exec. Close it when done.
type Tape struct {
	Source
	calls, failed uint64
	line          int
	risky         bool // some call is a mistake or a write
	kept          spool.Spool
	latest        []byte // calls that have yet to go to the spool
}

// NewTape returns an empty tape in front of source.
func NewTape(source Source) *Tape { return &Tape{Source: source} }

// Close drops the calls.
func (t *Tape) Close() { t.kept.Close() }

// Failed returns how many calls had failed in the recorded program.
func (t *Tape) Failed() uint64 { return t.failed }

// Next returns the source's next call that is kept, or a fork or an exec.
func (t *Tape) Next() (*trace.Call, error) {
	for {
		c, err := t.Source.Next()
		switch {
		case err != nil:
			return nil, err
		case c.Op == trace.Exec:
			t.Close()
			*t = Tape{Source: t.Source}
			return c, nil
		case c.Op == trace.Fork:
			return c, nil
		case c.Failed:
			t.failed++
		default:
			return c, t.keep(c)
		}
	}
}

// Fill keeps the rest of the source's calls, without playing them.
func (t *Tape) Fill(ctx context.Context) error {
	return each(ctx, t.Next, func(*trace.Call) {})
}

// Each passes the kept calls to visit.
func (t *Tape) Each(ctx context.Context, visit func(*trace.Call)) error {
	return each(ctx, t.Rewound().Next, visit)
}

// each visits the calls that next gives, until they or ctx end.
func each(ctx context.Context, next func() (*trace.Call, error), visit func(*trace.Call)) error {
	for ctx.Err() == nil {
		c, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		visit(c)
	}
	return ctx.Err()
}

func (t *Tape) keep(c *trace.Call) error {
	coded := t.latest
	coded = append(coded, byte(c.Op)|byte(c.Pointer)<<4)
	coded = binary.AppendVarint(coded, int64(c.Line-t.line))
	coded = binary.AppendUvarint(coded, uint64(c.Stack))
	coded = binary.AppendUvarint(coded, uint64(c.Block))
	coded = binary.AppendUvarint(coded, uint64(c.Result))
	coded = binary.AppendUvarint(coded, c.Size)
	if number := further(c); number != nil {
		coded = binary.AppendUvarint(coded, *number)
	}
	t.calls, t.line, t.latest = t.calls+1, c.Line, coded
	t.risky = t.risky || c.Pointer.Bad() || c.Op == trace.Write
	if len(coded) < batchSize {
		return nil
	}
	t.latest = coded[:0]
	_, err := t.kept.Write(coded)
	return err
}

// further returns the field that only some calls need, or nil.
func further(c *trace.Call) *uint64 {
	switch {
	case c.Op == trace.Calloc:
		return &c.Count
	case c.Op == trace.Memalign:
		return &c.Align
	case c.Pointer == trace.Interior:
		return &c.Offset
	case c.Pointer == trace.Wild:
		return &c.Address
	}
	return nil
}

// Rewound returns a source of the kept calls, from the first.
func (t *Tape) Rewound() Source {
	from := io.MultiReader(t.kept.Reader(), bytes.NewReader(t.latest))
	return &playback{tape: t, left: t.calls, from: from, buffer: make([]byte, batchSize)}
}

// Lighter returns settings that place the kept calls exactly as the given ones
// do, in less time. With no guard, no quarantine and no mistake to hold back,
// the tracker changes nothing, so it is left out.
func (t *Tape) Lighter(settings machine.Settings) machine.Settings {
	if !t.risky && settings.Guard == tracker.NoGuard && settings.Quarantine == 0 {
		settings.Raw = true
	}
	return settings
}

type playback struct {
	tape           *Tape
	left           uint64 // calls
	from           io.Reader
	buffer, unread []byte
	call           trace.Call
}

func (p *playback) Stack(id trace.StackID) callstack.Stack { return p.tape.Stack(id) }

func (p *playback) Next() (*trace.Call, error) {
	if p.left == 0 {
		return nil, io.EOF
	}
	if len(p.unread) < longestCall {
		carried := copy(p.buffer, p.unread)
		n, err := io.ReadFull(p.from, p.buffer[carried:])
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, err
		}
		p.unread = p.buffer[:carried+n]
	}
	p.left--
	kind := p.unread[0]
	step, n := binary.Varint(p.unread[1:])
	p.unread = p.unread[1+n:]
	c := &p.call
	*c = trace.Call{Op: trace.Op(kind & 0xF), Pointer: trace.Pointer(kind >> 4), Line: c.Line + int(step)}
	c.Stack, c.Block, c.Result, c.Size = trace.StackID(p.number()), int(p.number()), int(p.number()), p.number()
	if number := further(c); number != nil {
		*number = p.number()
	}
	return c, nil
}

func (p *playback) number() uint64 {
	value, n := binary.Uvarint(p.unread)
	p.unread = p.unread[n:]
	return value
}
