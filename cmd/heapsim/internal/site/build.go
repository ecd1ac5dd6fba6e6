package site

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/lesson"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/view"
)

const packagePath = "github.com/heapsim/heapsim/cmd/heapsim/internal/site"

// built is what the Go toolchain gives. A loader fits only the programs of its own release.
type built struct {
	program         []byte // gzipped
	loader, license []byte
}

func build(ctx context.Context) (b built, err error) {
	if _, err := exec.LookPath("go"); err != nil {
		return b, errors.New("heapsim site builds WebAssembly, so it needs Go and a clone of heapsim; there is no go on PATH")
	}
	dir, err := findSource(ctx)
	if err != nil {
		return b, err
	}
	if !isBuiltFrom(filepath.Dir(dir)) {
		return b, errors.New("the clone's lessons or page are not those of this heapsim; in the clone, use `go run ./cmd/heapsim site`")
	}
	scratch, err := os.MkdirTemp("", "heapsim-site")
	if err != nil {
		return b, err
	}
	defer os.RemoveAll(scratch)
	program := filepath.Join(scratch, "heapsim.wasm")
	if _, err := runGo(ctx, dir, "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", program, "./wasm"); err != nil {
		return b, err
	}
	root, err := runGo(ctx, dir, "env", "GOROOT")
	if err != nil {
		return b, err
	}
	if b.program, err = readZipped(program); err != nil {
		return b, err
	}
	b.license, _ = os.ReadFile(filepath.Join(root, "LICENSE")) // some distributions move it; the loader names it
	b.loader, err = os.ReadFile(filepath.Join(root, "lib", "wasm", "wasm_exec.js"))
	return b, err
}

// isBuiltFrom reports whether a clone's internal folder has this program's page
// and lessons. A site takes those from this program, and the rest from the clone.
func isBuiltFrom(internal string) bool {
	clone := os.DirFS(internal)
	files, _ := fs.Glob(clone, "lesson/course/*.star") // the pattern is well formed
	return view.IsBuiltFrom(os.DirFS(filepath.Join(internal, "view"))) &&
		slices.EqualFunc(files, lesson.All(), func(file string, ours lesson.Lesson) bool {
			theirs, err := fs.ReadFile(clone, file)
			return err == nil && string(theirs) == ours.Source
		})
}

// findSource returns this package's folder: in the clone around the current
// folder, or else in the one that this program was built from.
func findSource(ctx context.Context) (string, error) {
	_, thisFile, _, _ := runtime.Caller(0)
	for _, from := range []string{".", filepath.Dir(thisFile)} {
		if dir, err := runGo(ctx, from, "list", "-f", "{{.Dir}}", packagePath); err == nil {
			return dir, nil
		}
	}
	return "", cmp.Or(ctx.Err(), errors.New("heapsim site builds WebAssembly from heapsim's source; run it inside a clone of heapsim"))
}

func readZipped(file string) ([]byte, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err = zipper.Write(content)
	err = errors.Join(err, zipper.Close())
	return zipped.Bytes(), err
}

func runGo(ctx context.Context, dir string, args ...string) (string, error) {
	var complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Stderr = dir, &complaints
	cmd.Env = append(cmd.Environ(), "GOOS=js", "GOARCH=wasm")
	out, err := cmd.Output()
	if err != nil {
		return "", cmp.Or(ctx.Err(), fmt.Errorf("go %s: %w\n%s", args[0], err, bytes.TrimSpace(complaints.Bytes())))
	}
	return strings.TrimSpace(string(out)), nil
}
