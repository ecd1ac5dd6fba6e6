package lab

import (
	"cmp"
	"context"
	"debug/elf"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/cc"
)

//go:embed driver handout libc32
var embedded embed.FS

var (
	// Students write for compilers that only warn, and their tags break the
	// rules of aliasing. Code that is never called need not link.
	commonFlags = strings.Fields(`-std=gnu11 -w -fcommon -fno-pie -fno-strict-aliasing -fno-stack-protector -U_FORTIFY_SOURCE
		-ffunction-sections -fdiagnostics-color=never -Wno-implicit -Wno-int-conversion -Wno-incompatible-pointer-types
		-Wno-return-type -fpermissive`)
	// The checked build keeps each line and each call where the source has it.
	checkedFlags = strings.Fields("-Og -fno-omit-frame-pointer -fno-optimize-sibling-calls -fno-delete-null-pointer-checks -fwrapv")
	optimized    = []string{"-O2"}

	ownFlags    = strings.Fields("-r -nostdlib -g0 -w -fno-pie -fno-strict-aliasing -fno-stack-protector -U_FORTIFY_SOURCE -ffunction-sections")
	libc32Flags = strings.Fields("-O1 -ffreestanding -ffast-math -fno-optimize-sibling-calls")

	flagsFor = map[int][]string{
		32: {"-m32", "-fno-omit-frame-pointer", "-fno-builtin-printf", "-fno-builtin-fprintf", "-idirafter", "/usr/include/x86_64-linux-gnu"},
	}
)

// A program is the student's file linked with the driver.
type program struct {
	bits      int
	path      string
	driver    string   // the object that it was linked with
	libraries []string // and the flags
	defines   []string // the student's global functions
	timed     string   // the same with the optimizer on, once it is built
}

// compile builds with the student's flags, and further lists of them.
func (s *source) compile(ctx context.Context, output string, sources []string, flags ...[]string) error {
	return cc.Build(ctx, nil, output, sources, slices.Concat(commonFlags, s.flags, slices.Concat(flags...))...)
}

func (s *source) preprocess(ctx context.Context, folder string) (string, error) {
	output := filepath.Join(folder, "seen.i")
	if err := s.compile(ctx, output, []string{s.file}, []string{"-E", "-P"}); err != nil {
		return "", err
	}
	text, err := os.ReadFile(output)
	return string(text), err
}

func (a *Allocator) build(bits int) (*program, error) {
	p := &program{bits: bits, path: filepath.Join(a.folder, fmt.Sprint("checked", bits)), libraries: []string{"-lm", "-pthread"}}
	object := p.path + ".o"
	err := a.compile(a.ctx, object, []string{a.file}, flagsFor[bits], checkedFlags, []string{"-c"})
	if err != nil {
		return nil, err
	}
	if p.defines, err = globalFunctions(object); err != nil {
		return nil, err
	}
	if err := a.checkInterface(p.defines); err != nil {
		return nil, err
	}
	if p.driver, err = a.buildOwn("driver", bits, optimized); err != nil {
		return nil, err
	}
	if err := a.linkPlainly(p, object); err != nil {
		return nil, err
	}
	return p, nil
}

// linkPlainly links with as little as will do: for 32 bits our own small C
// library before the system's, and the student's other C files only if needed.
func (a *Allocator) linkPlainly(p *program, object string) error {
	choices := [][]string{p.libraries}
	if p.bits == 32 {
		small, err := a.buildOwn("libc32", 32, libc32Flags)
		if err != nil {
			return err
		}
		choices = [][]string{{small, "-nostdlib", "-static"}, p.libraries}
	}
	var first error
	for _, libraries := range choices {
		for _, helpers := range slices.CompactFunc([][]string{nil, a.helpers}, slices.Equal) {
			p.libraries = slices.Concat(helpers, libraries)
			err := a.link(p, p.path, object, checkedFlags)
			if err == nil {
				return nil
			}
			first = cmp.Or(first, err)
		}
	}
	if failure, ok := errors.AsType[*cc.Error](first); ok {
		return fmt.Errorf("%s%s: does not link", failure.Messages, a.file)
	}
	return first
}

func (a *Allocator) link(p *program, output, input string, optimization []string) error {
	return a.compile(a.ctx, output, []string{input, p.driver}, flagsFor[p.bits], optimization, []string{"-no-pie", "-Wl,--gc-sections"}, p.libraries)
}

// buildOwn compiles one of the embedded folders into an object. That has no
// debug information, so that a frame with a line is the student's.
func (a *Allocator) buildOwn(folder string, bits int, flags []string) (string, error) {
	source, _ := fs.Sub(embedded, folder)
	name := fmt.Sprint(folder, bits)
	return cc.Cached(a.ctx, source, "lab-"+name+".o", filepath.Join(a.folder, name), slices.Concat(ownFlags, flagsFor[bits], flags)...)
}

func globalFunctions(object string) (names []string, err error) {
	file, err := elf.Open(object)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	symbols, err := file.Symbols()
	for _, s := range symbols {
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && elf.ST_BIND(s.Info) != elf.STB_LOCAL && s.Section != elf.SHN_UNDEF {
			names = append(names, s.Name)
		}
	}
	return names, err
}

func (s *source) checkInterface(defines []string) error {
	for _, function := range []string{"init", "malloc", "free"} {
		if !slices.Contains(defines, s.name(function)) {
			return fmt.Errorf("%s: it does not define %s; an allocator has mm_init, mm_malloc and mm_free, or myinit, mymalloc and myfree",
				s.file, s.name(function))
		}
	}
	if slices.Contains(defines, "mem_sbrk") {
		return fmt.Errorf("%s: it defines mem_sbrk, which heapsim must supply to know where the heap is; leave memlib.c out of it", s.file)
	}
	return nil
}

// entry returns the name of an entry point, or "" if the student has none.
func (a *Allocator) entry(function string) string {
	if name := a.name(function); slices.Contains(a.defines, name) && name != "mycalloc" {
		return name
	}
	return ""
}
