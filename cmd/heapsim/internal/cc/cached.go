package cc

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/google/renameio/v2/maybe"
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
	err := Build(ctx, nil, built, sources, append([]string{"-idirafter", scratch}, flags...)...)
	if failure, ok := errors.AsType[*Error](err); ok {
		return "", fmt.Errorf("cc cannot build %s:\n%s", name, failure.Messages)
	} else if err != nil {
		return "", err
	}
	if content, err := os.ReadFile(built); err == nil && cached != "" && maybe.WriteFile(cached, content, 0o600) == nil {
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
// files of a folder, wherever a program moves to.
func CanPreloadFrom(folder string) bool {
	return filepath.IsAbs(folder) && !strings.ContainsAny(folder, " :")
}
