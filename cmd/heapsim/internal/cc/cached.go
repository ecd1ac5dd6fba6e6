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

// cachePath names a result by all that goes into it, and makes its folder. It
// returns "" if there is no cache that can be trusted with code.
func cachePath(source fs.FS, name string, flags []string) string {
	cache, err := os.UserCacheDir()
	if err != nil || !CanPreloadFrom(cache) {
		return ""
	}
	hash := sha256.New()
	system, _ := os.ReadFile("/etc/os-release") // machines with different C libraries may share a home
	fmt.Fprintln(hash, runtime.GOARCH, flags, string(system))
	_ = fs.WalkDir(source, ".", func(name string, _ fs.DirEntry, _ error) error {
		text, _ := fs.ReadFile(source, name) // a folder has none
		_, err := fmt.Fprintf(hash, "%s %d\n%s", name, len(text), text)
		return err
	})
	path := filepath.Join(cache, "heapsim", fmt.Sprintf("%x", hash.Sum(nil)[:8]), name)
	if os.MkdirAll(filepath.Dir(path), 0o700) != nil || othersCanReplace(path) {
		return ""
	}
	return path
}

// CanPreloadFrom reports whether LD_PRELOAD, which has no quoting, can name the
// files of a folder.
func CanPreloadFrom(folder string) bool { return !strings.ContainsAny(folder, " :") }

func store(built, cached string) error {
	content, err := os.ReadFile(built)
	if err != nil {
		return err
	}
	return files.Write(cached, nil, files.Any, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}
