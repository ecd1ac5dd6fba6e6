// Package symbols turns return addresses into places in the source.
//
// A caller is named by an object (a program or a shared library) and an offset
// from the address at which that object was loaded. Its function, file and line
// come from the object's DWARF debug information, which may be in a separate
// file, or the function alone from its symbol table. One address may stand for
// several frames, since compilers inline calls.
//
// A [Resolver] serves a log that was written earlier, and a [Table] a program
// that is running.
package symbols

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/ianlancetaylor/demangle"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// A Resolver finds source locations, and keeps what it has read for the next
// question. Its zero value looks for each object under the name in the frame.
// Its own methods are safe for concurrent use.
type Resolver struct {
	// Dir is a second place to look for objects, such as the trace's folder.
	Dir string

	mu      sync.Mutex
	binary  *object
	objects map[version]*object // nil for those that cannot be read
	found   map[string]*object  // by the name in a frame
	sources map[string]string   // the short path of each source file
}

// A version tells apart the programs that have had one name, as under make.
type version struct {
	path           string
	size, modified int64
}

// UseBinary says where a program or library is now. The file stands for any
// object of the same base name and, unless it is a library, for the program.
func (r *Resolver) UseBinary(name string) (err error) {
	r.binary, err = openObject(name)
	return err
}

// Resolve returns the frames that a return address stands for, innermost
// first. There is always one: if the object cannot be read, or has been built
// again since, it is the given frame, with the function that its symbol names.
func (r *Resolver) Resolve(at callstack.Frame) callstack.Stack {
	r.mu.Lock()
	defer r.mu.Unlock()
	if o := r.find(at.Object); o != nil {
		// Older versions of mtrace give the address itself, not an offset.
		for _, address := range []uint64{o.base + at.Offset, at.Offset} {
			if o.followsCall(address) {
				return r.frames(o, address, at)
			}
		}
	}
	return r.frames(nil, 0, at)
}

// ResolveAddress is Resolve for an address in a program that is not position
// independent, and that is known to be the one that ran.
func (r *Resolver) ResolveAddress(program string, address uint64) callstack.Stack {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.frames(r.find(program), address, callstack.Frame{Object: program, Offset: address})
}

// frames looks an address up in o, which may be nil.
func (r *Resolver) frames(o *object, address uint64, at callstack.Frame) callstack.Stack {
	at.Function = readable(at.Symbol)
	stack := callstack.Stack{at}
	if o != nil {
		stack = o.frames(address, at)
	}
	for i := range stack {
		f := &stack[i]
		f.Object, f.Symbol = words.Printable(f.Object), words.Printable(f.Symbol)
		f.Function, f.File = words.Printable(f.Function), r.source(f.File)
	}
	return stack
}

func (r *Resolver) source(file string) string {
	short, known := r.sources[file]
	if !known {
		short = words.Printable(callstack.ShortPath(file))
		remember(&r.sources, file, short)
	}
	return short
}

// find looks for each name once, since the files of a log do not change while it is read.
func (r *Resolver) find(name string) *object {
	base := path.Base(name)
	if r.binary != nil && (base == filepath.Base(r.binary.path) || !callstack.IsLibrary(base) && !callstack.IsLibrary(filepath.Base(r.binary.path))) {
		return r.binary
	}
	o, sought := r.found[name]
	if !sought {
		for _, candidate := range []string{name, filepath.Join(r.Dir, name), filepath.Join(r.Dir, base)} {
			if o = r.open(candidate); o != nil {
				break
			}
		}
		remember(&r.found, name, o)
	}
	return o
}

// remember adds to a map, which it makes if need be.
func remember[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// open returns the object that now has this name, or nil.
func (r *Resolver) open(name string) *object {
	info, err := os.Stat(name)
	if err != nil {
		return nil
	}
	v := version{name, info.Size(), info.ModTime().UnixNano()}
	o, tried := r.objects[v]
	if !tried {
		o, _ = openObject(name)
		remember(&r.objects, v, o)
	}
	return o
}

// cloneSuffix is what a compiler adds to the name of a function that it has
// specialised or split.
var cloneSuffix = regexp.MustCompile(`\.(constprop|isra|part|cold|lto_priv|localalias|llvm|specialized|__uniq)\b.*`)

// readable turns a linker's name into a programmer's. Parameters and template
// arguments are dropped, since they can fill a screen.
func readable(symbol string) string {
	const maxLengthLog2 = 10
	return demangle.Filter(cloneSuffix.ReplaceAllString(symbol, ""), demangle.NoParams, demangle.NoTemplateParams, demangle.MaxLength(maxLengthLog2))
}
