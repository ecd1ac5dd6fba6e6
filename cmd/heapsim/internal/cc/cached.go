package cc

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
)

// Cached builds the C files of a folder that heapsim carries, and returns the
// path of the result, which is called name. That is in the user's cache, and
// is built once. With no usable cache it is built each time, in scratch.
func Cached(ctx context.Context, source fs.FS, name, scratch string, flags ...string) (string, error) {
	cached := cachePath(source, name, flags)
	if _, err := os.Stat(cached); err == nil {
		return cached, nil
	}
	if err := os.CopyFS(scratch, source); err != nil {
		return "", err
	}
	sources, _ := fs.Glob(source, "*.c")
	for i := range sources {
		sources[i] = filepath.Join(scratch, sources[i])
	}
	built := filepath.Join(scratch, name)
	var messages strings.Builder
	if err := Build(ctx, &messages, built, sources, append([]string{"-idirafter", scratch}, flags...)...); err != nil && messages.Len() > 0 {
		return "", fmt.Errorf("cc cannot build %s:\n%s", name, &messages)
	} else if err != nil {
		return "", err
	}
	if cached != "" && store(built, cached) == nil {
		return cached, nil
	}
	return built, nil
}

// cachePath names a result by all that goes into it, or returns "".
func cachePath(source fs.FS, name string, flags []string) string {
	cache, err := os.UserCacheDir()
	if err != nil || strings.ContainsAny(cache, " :") { // LD_PRELOAD has no way to quote these
		return ""
	}
	hash := sha256.New()
	fmt.Fprintln(hash, runtime.GOARCH, flags)
	names, _ := fs.Glob(source, "*")
	for _, name := range names {
		text, _ := fs.ReadFile(source, name)
		hash.Write(text)
	}
	return filepath.Join(cache, "heapsim", fmt.Sprintf("%x", hash.Sum(nil)[:8]), name)
}

func store(built, cached string) error {
	content, err := os.ReadFile(built)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(cached), 0o755); err != nil {
		return err
	}
	return files.Write(cached, nil, files.Any, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}
