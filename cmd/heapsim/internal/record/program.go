package record

import (
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// findProgram looks a program up as a shell would, and refuses one that a
// preloaded library cannot follow.
func findProgram(name, output string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		if _, here := os.Stat(name); here == nil && errors.Is(err, exec.ErrNotFound) {
			return "", fmt.Errorf("%s: not found in PATH; write ./%[1]s for the one in this folder", name)
		}
		for errors.Unwrap(err) != nil {
			err = errors.Unwrap(err)
		}
		return "", fmt.Errorf("%s: %w", name, err)
	}
	program, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if existing, err := os.Stat(output); err == nil && os.SameFile(program, existing) {
		return "", fmt.Errorf("%s: the trace would replace the program; give -o another name", output)
	}
	if cause := obstacle(path); cause != "" {
		return "", fmt.Errorf("%s: %s", name, cause)
	}
	return path, nil
}

// obstacle says why a program cannot be recorded, if its file shows that.
func obstacle(path string) string {
	file, err := elf.Open(path)
	if err != nil {
		return "" // perhaps a script
	}
	defer file.Close()

	if !slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return "it is statically linked, so its malloc cannot be replaced; link it without -static"
	}
	libraries, _ := file.ImportedLibraries()
	for _, library := range libraries {
		if name, _, _ := strings.Cut(library, "."); name == "libasan" || name == "libtsan" || name == "liblsan" {
			return "it is built with a sanitizer, which takes over malloc; build it without -fsanitize"
		}
	}
	symbols, _ := file.DynamicSymbols()
	if slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Name == "malloc" && s.Section != elf.SHN_UNDEF }) {
		return "it defines its own malloc, which a preloaded library cannot replace"
	}
	return ""
}
