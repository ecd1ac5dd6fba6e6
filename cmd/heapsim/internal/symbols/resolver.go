package symbols

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// A Resolver finds source locations, and keeps what it has read for the next
// question. Its zero value looks for each object under the name in the frame.
type Resolver struct {
	// Dir is a second place to look for objects, such as the trace's folder.
	Dir string

	binary     *object
	binaryName string
	objects    map[string]*object // nil for those that cannot be read
}

// UseBinary says where a program or library is now. The file stands for any
// object of the same base name and, unless it is a library, for the program.
func (r *Resolver) UseBinary(name string) (err error) {
	r.binary, err = readObject(name)
	r.binaryName = filepath.Base(name)
	return err
}

// Resolve returns the frames that a return address stands for, innermost
// first. There is always one: if the object cannot be read, it is the given
// frame, with the function that its symbol names.
func (r *Resolver) Resolve(at Frame) Stack {
	at.Function = readable(at.Symbol)
	stack := Stack{at}
	if object := r.find(at.Object); object != nil {
		stack = object.resolve(at)
	}
	for i := range stack {
		f := &stack[i]
		f.Object, f.Symbol = words.Printable(f.Object), words.Printable(f.Symbol)
		f.Function, f.File = words.Printable(f.Function), words.Printable(f.File)
	}
	return stack
}

func (r *Resolver) find(name string) *object {
	base := path.Base(name)
	if r.binary != nil && (base == r.binaryName || !isLibrary(base) && !isLibrary(r.binaryName)) {
		return r.binary
	}
	found, tried := r.objects[name]
	if tried {
		return found
	}
	for _, candidate := range []string{name, filepath.Join(r.Dir, name), filepath.Join(r.Dir, base)} {
		// Opening a pipe or a terminal could wait for ever.
		if info, err := os.Stat(candidate); err == nil && info.Mode().IsRegular() {
			found, _ = readObject(candidate)
			break
		}
	}
	if r.objects == nil {
		r.objects = map[string]*object{}
	}
	r.objects[name] = found
	return found
}

func isLibrary(base string) bool {
	return strings.HasSuffix(base, ".so") || strings.Contains(base, ".so.")
}

// readable turns a linker's name into a programmer's. Parameters and template
// arguments are dropped, since they can fill a screen.
func readable(symbol string) string {
	const maxLengthLog2 = 10
	return demangle.Filter(symbol, demangle.NoParams, demangle.NoTemplateParams, demangle.MaxLength(maxLengthLog2))
}
