package script

import (
	"errors"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
)

// Estimates of the memory that values take, in bytes. They are floats so that
// a product cannot overflow.
const (
	itemSize  = 16  // in a list or a tuple
	entrySize = 128 // in a dict or a set
	blockSize = 160 // the tracker's record, and a pointer
	tokenSize = 100 // of source, as a syntax tree
	// textGrowth allows for escapes, and for the copies that a growing buffer leaves.
	textGrowth = 4
)

// deepestNesting bounds values and expressions, which Starlark goes through by
// recursion. A Go stack that overflows ends the process.
const deepestNesting = 10_000

var errTooDeep = errors.New("values or expressions nest too deeply")

// sizeOf returns the bytes that a copy of value takes, without what it refers to.
func sizeOf(value starlark.Value) float64 {
	switch value := value.(type) {
	case starlark.Int:
		if !isSmall(value) {
			return float64(value.BigInt().BitLen() / 8)
		}
	case starlark.String, starlark.Bytes:
		return float64(starlark.Len(value))
	case *starlark.List, starlark.Tuple:
		return float64(starlark.Len(value)) * itemSize
	case *starlark.Dict, *starlark.Set:
		return float64(starlark.Len(value)) * entrySize
	case *starlarkstruct.Struct:
		return float64(len(value.AttrNames())) * entrySize
	}
	return 0
}

func isSmall(n starlark.Int) bool {
	_, fits := n.Int64()
	return fits
}

// countItems returns how many items loops over all the values would get.
func countItems(values ...starlark.Value) (count float64) {
	for _, value := range values {
		switch value := value.(type) {
		case starlark.Sequence:
			count += float64(value.Len())
		case starlark.Iterable: // the code points or the bytes of a text
			for range starlark.Elements(value) {
				count++
			}
		}
	}
	return count
}

// textMeter estimates the length of values as text. That can be far more than
// their size, since a list may hold the same list many times over.
type textMeter struct {
	length, limit float64 // it stops at the limit
	perValue      float64 // what each value adds, besides its text or its digits
	asKey         bool    // it goes only where hashing does: into tuples and structs
	err           error
}

// add counts value, which lies inside the lists and dicts of outer.
func (m *textMeter) add(value starlark.Value, outer []starlark.Value, depth int) {
	m.length += m.perValue
	switch value.(type) {
	case starlark.String, starlark.Bytes, starlark.Int:
		m.length += sizeOf(value)
		return
	case *starlark.List, *starlark.Dict, *starlark.Set:
		if m.asKey || slices.Contains(outer, value) { // which prints as "..."
			return
		}
		outer = append(outer, value)
	case *starlarkstruct.Struct:
		outer = nil // Starlark does not notice a cycle through a struct
	case starlark.Tuple:
	default:
		return
	}
	if depth > deepestNesting {
		m.err = errTooDeep
	}
	for item, at := range contents(value) {
		if m.err != nil || m.length > m.limit {
			return
		}
		m.length += float64(len(at.field))
		m.add(item, outer, depth+1)
	}
}

// textSize returns the bytes that it takes to write values as text. If they
// nest too deeply, it cancels the script.
func (in *Interpreter) textSize(asKey bool, values ...starlark.Value) float64 {
	meter := textMeter{limit: float64(in.config.Limits.Memory) / textGrowth, perValue: 8, asKey: asKey}
	for _, value := range values {
		meter.add(value, nil, 0)
	}
	if meter.err != nil {
		in.cancel(meter.err)
	}
	return meter.length * textGrowth
}
