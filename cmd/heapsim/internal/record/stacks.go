package record

import (
	"fmt"
	"path"
	"slices"
	"strconv"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

// A mapping is where an object's code lies in an image.
type mapping struct {
	start, end, base uint64
	path             string
}

// mapped notes a mapping, which may take the place of an unloaded library's.
func (img *image) mapped(m mapping) {
	if slices.Contains(img.mappings, m) {
		return
	}
	before := len(img.mappings)
	img.mappings = slices.DeleteFunc(img.mappings, func(old mapping) bool { return old.start < m.end && m.start < old.end })
	if len(img.mappings) < before {
		clear(img.stacks)
	}
	img.mappings = append(img.mappings, m)
}

func (img *image) locate(address uint64) callstack.Frame {
	for _, m := range img.mappings {
		if m.start <= address && address < m.end {
			return callstack.Frame{Object: m.path, Offset: address - m.base}
		}
	}
	return callstack.Frame{Offset: address}
}

// A site is a return address, with the frames that it stands for.
type site struct {
	numbers string // as they appear in a stack line
	isMain  bool
}

// stack returns the number of a stack of return addresses, and declares the
// stack in the trace if it is new.
func (t *transcript) stack(img *image, addresses []byte) trace.StackID {
	if id, ok := img.stacks[string(addresses)]; ok {
		return id
	}
	var numbers []byte
	for address := range slices.Chunk(addresses, word) {
		s := t.site(img.locate(native.Uint64(address)))
		numbers = append(numbers, s.numbers...)
		if s.isMain {
			break // the rest is the same start-up code in every program
		}
	}
	id, ok := t.stacks[string(numbers)]
	if !ok {
		id = trace.StackID(len(t.stacks) + 1)
		t.stacks[string(numbers)] = id
		fmt.Fprintf(t.out, "stack %d%s\n", id, numbers)
	}
	img.stacks[string(addresses)] = id
	return id
}

func (t *transcript) site(at callstack.Frame) site {
	s, ok := t.sites[at]
	if ok || path.Base(at.Object) == libraryName {
		return s
	}
	for _, f := range t.resolver.Resolve(at) {
		t.frames++
		fmt.Fprintf(t.out, "frame %d %q %#x %q %q %d\n", t.frames, f.Object, f.Offset, f.Function, f.File, f.Line)
		s = site{numbers: s.numbers + " " + strconv.Itoa(t.frames), isMain: f.Function == "main"}
	}
	t.sites[at] = s
	return s
}
