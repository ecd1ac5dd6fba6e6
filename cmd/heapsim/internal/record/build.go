package record

import (
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
)

// The C source has a folder to itself, where go build does not take it for cgo.
//
//go:embed interposer
var source embed.FS

var (
	// Without -fno-builtin the compiler may turn code in calloc into a call to calloc.
	compileFlags = []string{"-std=gnu11", "-O2", "-shared", "-fPIC", "-fvisibility=hidden", "-fno-builtin", "-fasynchronous-unwind-tables"}

	// A private copy of the unwinder shares no lock with the program's, and
	// binding early keeps the dynamic linker out of malloc.
	linkFlags = []string{"-static-libgcc", "-Wl,-z,now", "-ldl", "-pthread"}
)

const libraryName = "heapsim-interposer.so"

// buildInterposer returns the path of the library, from the user's cache if
// it is there. With no usable cache it is built each time, in scratch.
func buildInterposer(ctx context.Context, scratch string) (string, error) {
	cached := cachePath()
	if _, err := os.Stat(cached); err == nil {
		return cached, nil
	}
	built, err := compile(ctx, scratch)
	if err != nil {
		return "", err
	}
	if cached != "" && store(built, cached) == nil {
		return cached, nil
	}
	return built, nil
}

// cachePath names the library by all that goes into it, or returns "".
func cachePath() string {
	cache, err := os.UserCacheDir()
	if err != nil || strings.ContainsAny(cache, " :") { // LD_PRELOAD has no way to quote these
		return ""
	}
	hash := sha256.New()
	fmt.Fprintln(hash, runtime.GOARCH, compileFlags, linkFlags)
	names, _ := fs.Glob(source, "interposer/*")
	for _, name := range names {
		text, _ := source.ReadFile(name)
		hash.Write(text)
	}
	return filepath.Join(cache, "heapsim", fmt.Sprintf("%x", hash.Sum(nil)[:8]), libraryName)
}

func compile(ctx context.Context, scratch string) (string, error) {
	if err := os.CopyFS(scratch, source); err != nil {
		return "", err
	}
	built := filepath.Join(scratch, libraryName)
	names, _ := fs.Glob(source, "interposer/*.c")
	cc := exec.CommandContext(ctx, "cc", slices.Concat(compileFlags, []string{"-o", built}, names, linkFlags)...)
	cc.Dir = scratch
	switch output, err := cc.CombinedOutput(); {
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("the first recording needs a C compiler, and there is no cc in PATH; install gcc or clang")
	case err != nil:
		return "", fmt.Errorf("cc cannot build the recording library: %w\n%s", err, output)
	}
	return built, nil
}

func store(built, cached string) error {
	library, err := os.ReadFile(built)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(cached), 0o755); err != nil {
		return err
	}
	return files.Write(cached, nil, files.Any, func(w io.Writer) error {
		_, err := w.Write(library)
		return err
	})
}
