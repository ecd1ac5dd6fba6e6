package preload

import (
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"syscall"
)

// find looks a program up as a shell would, and refuses one that a preloaded
// library cannot follow.
func find(name string) (string, error) {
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
	if cause := obstacle(path); cause != "" {
		return "", fmt.Errorf("%s: %s", name, cause)
	}
	return path, nil
}

// obstacle says why a program cannot be followed, if its file shows that.
func obstacle(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	if changesIdentity(info) {
		return "it is set-user-ID or set-group-ID, so its malloc cannot be replaced; run a plain copy"
	}
	file, err := elf.Open(path)
	if err != nil {
		return "" // perhaps a script
	}
	defer file.Close()

	if !slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return "it is statically linked, so its malloc cannot be replaced; link it without -static"
	}
	if is64 := ^uint(0)>>32 != 0; is64 != (file.Class == elf.ELFCLASS64) {
		return "it is built for another word size than heapsim; build it without -m32, and use --bits 32 for such a heap"
	}
	symbols, _ := file.DynamicSymbols()
	if slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return slices.Contains(sanitizers, s.Name) }) {
		return "it is built with a sanitizer, which takes over malloc; build it without -fsanitize"
	}
	if slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Name == "malloc" && s.Section != elf.SHN_UNDEF }) {
		return "it defines its own malloc, which a preloaded library cannot replace"
	}
	return ""
}

// changesIdentity reports whether a program's set-ID bits take effect for this user.
func changesIdentity(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && (info.Mode()&fs.ModeSetuid != 0 && int(stat.Uid) != os.Getuid() || info.Mode()&fs.ModeSetgid != 0 && int(stat.Gid) != os.Getgid())
}

// sanitizers has the symbols that show one, whether it is linked in, as clang
// does it, or is a library, as with gcc.
var sanitizers = []string{"__asan_init", "__tsan_init", "__msan_init", "__lsan_init"}
