package symbols

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
)

// An object is an ELF program or library. Its file is kept open, so that it
// can be read when it is first needed even if it has been replaced by then.
type object struct {
	path string
	file *elf.File
	base uint64 // the address for which its first byte was linked

	loaded    bool
	functions spans[string]
	debug     *debugInfo // nil if it was built without -g
}

// OpenELF refuses all but a regular file, as a pipe could wait for ever, and can be read only once.
func OpenELF(name string) (*elf.File, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	if info.Mode().IsRegular() {
		if file, err := elf.Open(name); err == nil || errors.Is(err, fs.ErrPermission) {
			return file, err
		}
	}
	return nil, fmt.Errorf("%s: not a Linux program or library (ELF)", name)
}

func openObject(name string) (o *object, err error) {
	defer func() {
		// The standard library does not promise to survive a malformed file.
		if recover() != nil {
			o, err = nil, fmt.Errorf("%s: damaged ELF file", name)
		}
	}()
	file, err := OpenELF(name)
	if err != nil {
		return nil, err
	}
	o = &object{path: name, file: file}
	if i := slices.IndexFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_LOAD }); i >= 0 {
		o.base = file.Progs[i].Vaddr - file.Progs[i].Off
	}
	return o, nil
}

func (o *object) load() {
	o.loaded = true
	file := o.file
	if file.Section(".debug_info") == nil {
		if separate := o.findDebugFile(); separate != nil {
			defer separate.Close()
			file = separate
		}
	}
	symbols, err := file.Symbols()
	if err != nil {
		symbols, _ = o.file.DynamicSymbols() // all that a stripped file has
	}
	o.functions = functionsOf(symbols)

	// No report shows a line of the C library, and reading them all would take
	// longer than most programs run.
	if !(callstack.Frame{Object: o.path}).InRuntime() {
		o.debug = readDebugInfo(file)
	}
}

func functionsOf(symbols []elf.Symbol) (functions spans[string]) {
	for _, symbol := range symbols {
		if elf.ST_TYPE(symbol.Info) == elf.STT_FUNC {
			name, _, _ := strings.Cut(symbol.Name, "@") // what follows is a version
			functions.add(symbol.Value, symbol.Value+symbol.Size, name)
		}
	}
	// Of a function's aliases the last one wins: make that strdup, not __strdup.
	slices.SortFunc(functions, func(a, b span[string]) int {
		if a.start != b.start {
			return cmp.Compare(a.start, b.start)
		}
		return cmp.Or(cmp.Compare(len(b.value), len(a.value)), cmp.Compare(b.value, a.value))
	})
	return functions
}

// frames returns what a return address stands for, as copies of at.
func (o *object) frames(address uint64, at callstack.Frame) (stack callstack.Stack) {
	defer func() {
		if recover() != nil {
			stack = callstack.Stack{at}
		}
	}()
	if !o.loaded {
		o.load()
	}
	call := address - 1 // the return address may be on the next line
	if symbol, ok := o.functions.find(call); ok {
		at.Function = readable(symbol)
	}
	return o.debug.frames(call, at)
}

// followsCall reports whether address can be a return address. If it cannot,
// the file was rebuilt after the recording, and its lines would mislead.
func (o *object) followsCall(address uint64) bool {
	var code [7]byte // as long as the longest x86 call
	for _, segment := range o.file.Progs {
		if segment.Type != elf.PT_LOAD || segment.Flags&elf.PF_X == 0 {
			continue
		}
		if _, err := segment.ReadAt(code[:], int64(address-segment.Vaddr)-int64(len(code))); err == nil {
			return o.file.Machine != elf.EM_X86_64 && o.file.Machine != elf.EM_386 || endsInX86Call(code[:])
		}
	}
	return false
}

// A direct call is E8 and four bytes. An indirect one is FF, a byte with 2 in
// its middle three bits, and up to five more.
func endsInX86Call(code []byte) bool {
	for i := range len(code) - 1 {
		if code[i] == 0xff && code[i+1]>>3&7 == 2 {
			return true
		}
	}
	return code[len(code)-5] == 0xe8
}
