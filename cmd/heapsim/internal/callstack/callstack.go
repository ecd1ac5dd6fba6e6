// Package callstack says what a real program's call stack is, and which of its
// frames to show.
//
// The innermost frame of an allocation is often of no use to the reader: it is
// strdup, operator new or the inside of std::vector. [Stack.User] finds the
// frame to show in its place.
package callstack

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A Frame is one call in progress. What is not known is left zero.
type Frame struct {
	Object   string // the program or library, as the trace names it
	Offset   uint64 // the return address, from the object's load address
	Symbol   string // the linker's name for the function, if the trace gives it
	Function string // the name that a programmer would use
	File     string // opens from the current folder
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
// the stack does not reach that far it settles for the first frame that is not
// the system's, then for the first outside the C and C++ runtimes, and then for 0.
func (s Stack) User() int {
	for _, wanted := range []func(Frame) bool{Frame.IsOwn, Frame.outsideSystem, func(f Frame) bool { return !f.InRuntime() }} {
		if i := slices.IndexFunc(s, wanted); i >= 0 {
			return i
		}
	}
	return 0
}

var (
	runtimeObjects   = []string{"ld", "ld64", "libc", "libm", "libdl", "libpthread", "libgcc_s", "libstdc++", "libc++", "libc++abi"}
	runtimeFunctions = []string{"std::", "__gnu_cxx::", "operator new", "operator delete"}
	systemFolders    = []string{"/lib/", "/lib32/", "/lib64/", "/include/"} // also under /usr and /usr/local
)

func startsWithAny(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func isSystemPath(file string) bool {
	inside := strings.TrimPrefix(strings.TrimPrefix(file, "/usr/local"), "/usr")
	return startsWithAny(inside, systemFolders) || strings.Contains(file, "/include/c++/")
}

// IsLibrary reports whether an object's name is that of a shared library.
func IsLibrary(object string) bool {
	name := path.Base(object)
	return strings.HasSuffix(name, ".so") || strings.Contains(name, ".so.")
}

// isRuntimeObject knows names such as libc.so.6 and libc-2.31.so.
func isRuntimeObject(object string) bool {
	name, _, _ := strings.Cut(path.Base(object), ".so")
	name, _, _ = strings.Cut(name, "-")
	return slices.Contains(runtimeObjects, name) && IsLibrary(object)
}

// IsOwn reports whether the frame is the user's code. A shared library with no
// source lines is taken for someone else's, wherever it is installed.
func (f Frame) IsOwn() bool { return f.outsideSystem() && (f.File != "" || !IsLibrary(f.Object)) }

// outsideSystem is false for code in no file, which is the kernel's or a JIT compiler's.
func (f Frame) outsideSystem() bool {
	installed := isSystemPath(f.Object) && IsLibrary(f.Object)
	return (f.Object != "" || f.File != "") && !installed && !f.InRuntime()
}

// InRuntime reports whether the frame belongs to the C or C++ library, or to
// code from a system header that was compiled into the program.
func (f Frame) InRuntime() bool {
	return isRuntimeObject(f.Object) || startsWithAny(f.Function, runtimeFunctions) || isSystemPath(f.File)
}

// ShortPath returns a file's path from the current folder if it lies below
// that, and otherwise the path as it was given. A system header stays whole, to
// be known for one even if the current folder is /.
func ShortPath(file string) string {
	if !filepath.IsAbs(file) || isSystemPath(file) {
		return file
	}
	here, _ := os.Getwd()
	physical, _ := filepath.EvalSymlinks(here)
	for _, folder := range []string{here, physical} {
		if short, err := filepath.Rel(folder, file); err == nil && filepath.IsLocal(short) {
			return short
		}
	}
	return file
}
