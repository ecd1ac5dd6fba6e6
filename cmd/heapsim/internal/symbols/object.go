package symbols

import (
	"bytes"
	"cmp"
	"debug/elf"
	"fmt"
	"os"
	"slices"
	"sort"
)

// An object is an ELF program or library, read into memory.
type object struct {
	file      *elf.File
	base      uint64 // the address for which its first byte was linked
	functions spans[string]
	debug     *debugInfo // nil if it was built without -g
}

func readObject(name string) (o *object, err error) {
	defer func() {
		// The standard library does not promise to survive a malformed file.
		if recover() != nil {
			o, err = nil, fmt.Errorf("%s: damaged ELF file", name)
		}
	}()
	// Look before reading it all, since a trace may name any file.
	probe, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer probe.Close()
	if _, err := elf.NewFile(probe); err != nil {
		return nil, fmt.Errorf("%s: not a Linux program or library (ELF)", name)
	}
	content, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	file, err := elf.NewFile(bytes.NewReader(content))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}

	o = &object{file: file, functions: readFunctions(file), debug: readDebugInfo(file)}
	if i := slices.IndexFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_LOAD }); i >= 0 {
		o.base = file.Progs[i].Vaddr - file.Progs[i].Off
	}
	return o, nil
}

func readFunctions(file *elf.File) (functions spans[string]) {
	symbols, err := file.Symbols()
	if err != nil {
		symbols, _ = file.DynamicSymbols() // all that a stripped file has
	}
	// Of a function's aliases the last one wins: make that strdup, not __strdup.
	slices.SortStableFunc(symbols, func(a, b elf.Symbol) int { return cmp.Compare(len(b.Name), len(a.Name)) })
	for _, symbol := range symbols {
		if elf.ST_TYPE(symbol.Info) == elf.STT_FUNC {
			functions.add(symbol.Value, symbol.Value+symbol.Size, symbol.Name)
		}
	}
	functions.sort()
	return functions
}

func (o *object) resolve(at Frame) (stack Stack) {
	defer func() {
		if recover() != nil {
			stack = Stack{at}
		}
	}()
	// Older versions of mtrace give the address itself, not an offset.
	for _, address := range []uint64{o.base + at.Offset, at.Offset} {
		if !o.followsCall(address) {
			continue
		}
		call := address - 1 // the return address may be on the next line
		if symbol, ok := o.functions.find(call); ok {
			at.Function = readable(symbol)
		}
		return o.debug.frames(call, at)
	}
	return Stack{at}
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

// spans maps ranges of addresses to values.
type spans[T any] []span[T]

type span[T any] struct {
	start, end uint64
	value      T
}

// add ignores a range at address 0, where the linker leaves discarded code.
func (s *spans[T]) add(start, end uint64, value T) {
	if 0 < start && start < end {
		*s = append(*s, span[T]{start, end, value})
	}
}

func (s spans[T]) sort() {
	slices.SortStableFunc(s, func(a, b span[T]) int { return cmp.Compare(a.start, b.start) })
}

func (s spans[T]) find(address uint64) (value T, ok bool) {
	i := sort.Search(len(s), func(i int) bool { return s[i].start > address }) - 1
	if i < 0 || address >= s[i].end {
		return value, false
	}
	return s[i].value, true
}
