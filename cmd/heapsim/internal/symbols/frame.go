// Package symbols turns return addresses into places in the source.
//
// A trace names a caller by an object (a program or a shared library) and an
// offset from the address at which that object was loaded. A [Resolver] opens
// the object when it is first asked, and finds the function, file and line in
// its DWARF debug information, or the function alone in its symbol table. One
// address may stand for several frames, since compilers inline calls.
//
// The innermost frame of an allocation is often of no use to the reader: it is
// strdup, operator new or the inside of std::vector. [Stack.User] finds the
// frame to show in its place.
package symbols

import (
	"fmt"
	"path"
	"regexp"
	"slices"
)

// A Frame is one call in progress. What is not known is left zero.
type Frame struct {
	Object   string // the program or library, as the trace names it
	Offset   uint64 // the return address, from the object's load address
	Symbol   string // the linker's name for the function, if the trace gives it
	Function string // the name that a programmer would use
	File     string
	Line     int
}

// Place returns "file:line" or, failing that, "object+0xoffset".
func (f Frame) Place() string {
	switch {
	case f.File != "":
		return fmt.Sprintf("%s:%d", f.File, f.Line)
	case f.Object != "":
		return fmt.Sprintf("%s+%#x", path.Base(f.Object), f.Offset)
	}
	return fmt.Sprintf("%#x", f.Offset)
}

// String returns the place, and the function if it is known.
func (f Frame) String() string {
	if f.Function == "" {
		return f.Place()
	}
	return f.Place() + " in " + f.Function
}

// A Stack is a list of frames, innermost first.
type Stack []Frame

// User returns the index of the first frame that is the user's own code. If
// the stack does not reach that far it settles for the first frame outside
// the C and C++ runtimes, and then for 0.
func (s Stack) User() int {
	own := slices.IndexFunc(s, func(f Frame) bool { return !f.InRuntime() && !systemPath.MatchString(f.Object) })
	if own >= 0 {
		return own
	}
	return max(0, slices.IndexFunc(s, func(f Frame) bool { return !f.InRuntime() }))
}

var (
	runtimeObject   = regexp.MustCompile(`(^|/)(ld|ld64|libc|libm|libdl|libpthread|libgcc_s|libstdc\+\+|libc\+\+|libc\+\+abi)(-[^/]*)?\.so[.\d]*$`)
	runtimeFunction = regexp.MustCompile(`^(std::|__gnu_cxx::|operator (new|delete))`)
	systemPath      = regexp.MustCompile(`^(/usr)?/(lib|lib32|lib64|include)/|/include/c\+\+/`)
)

// InRuntime reports whether the frame belongs to the C or C++ library, or to
// code from a system header that was compiled into the program.
func (f Frame) InRuntime() bool {
	return runtimeObject.MatchString(f.Object) || runtimeFunction.MatchString(f.Function) || systemPath.MatchString(f.File)
}
