package script

import (
	"cmp"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/tracker"
)

// pointer is a C pointer to bytes, as a Starlark value.
type pointer struct {
	tracker.Ptr
	in *Interpreter
	// serial numbers the allocations. On a raw machine, whose pointers have no IDs, it
	// tells the newest owner of an address.
	serial uint64
}

// newPointer wraps the result of an allocation. Pointers are made in batches,
// since one trip to Go's allocator costs as much as the malloc itself.
func (in *Interpreter) newPointer(p tracker.Ptr) *pointer {
	const batch = 16
	if len(in.sparePointers) == 0 {
		in.sparePointers = make([]pointer, batch)
	}
	value := &in.sparePointers[0]
	in.sparePointers = in.sparePointers[1:]
	in.serial++
	value.Ptr, value.in, value.serial = p, in, in.serial
	return value
}

func (p *pointer) String() string        { return machine.Address(p.Ptr) }
func (p *pointer) Type() string          { return "pointer" }
func (p *pointer) Freeze()               {}
func (p *pointer) Truth() starlark.Bool  { return starlark.Bool(!p.IsNull()) }
func (p *pointer) Hash() (uint32, error) { return p.address().Hash() }
func (p *pointer) AttrNames() []string   { return []string{"addr", "id"} }

func (p *pointer) address() starlark.Int { return starlark.MakeUint64(uint64(p.Addr())) }

func (p *pointer) Attr(name string) (starlark.Value, error) {
	switch name {
	case "addr":
		return p.address(), nil
	case "id":
		return starlark.MakeUint64(p.ID()), nil
	}
	return nil, nil
}

func (p *pointer) Cmp(other starlark.Value, _ int) (int, error) {
	return cmp.Compare(p.Addr(), other.(*pointer).Addr()), nil
}

// Binary gives p + n and p - n, which stay pointers into the same block, and
// p - q, p % n and p & n, which are integers.
func (p *pointer) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	n, isInt := p.in.asWord(other)
	switch {
	case isInt && op == syntax.PLUS:
		return p.moved(n), nil
	case isInt && op == syntax.MINUS && side == starlark.Left:
		return p.moved(-n), nil
	case !isAddress(other) || op != syntax.MINUS && op != syntax.PERCENT && op != syntax.AMP:
		return nil, nil
	case side == starlark.Left:
		return starlark.Binary(op, p.address(), asNumber(other))
	}
	return starlark.Binary(op, other, p.address())
}

func (p *pointer) moved(by uint64) *pointer {
	wrapped := (uint64(p.Addr()) + by) & p.in.maxWord
	return &pointer{Ptr: p.Add(int64(wrapped - uint64(p.Addr()))), in: p.in}
}

// asNumber returns a pointer's address, and any other value as it is.
func asNumber(value starlark.Value) starlark.Value {
	if p, ok := value.(*pointer); ok {
		return p.address()
	}
	return value
}
