// Package site writes the playground as files for any web host. Scripts then
// run in the browser: wasm/main.go is built as WebAssembly, and worker.js loads it.
package site

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"io"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/playground"
)

//go:embed worker.js
var worker string

const (
	workerName    = "heapsim.js"
	workerHeading = "// heapsim's worker: Go's loader, then heapsim's own part."
)

var (
	workerKind  = files.NewKind("a worker that heapsim wrote", "^"+workerHeading)
	programKind = files.NewKind("a program that heapsim built", `^\x00asm`)
)

// Write builds the site into a folder, and returns how many bytes it has.
func Write(ctx context.Context, dir string, page playground.Page) (size int, err error) {
	b, err := build(ctx)
	if err != nil {
		return 0, err
	}
	return b.write(dir, page)
}

func (b built) write(dir string, page playground.Page) (size int, err error) {
	script := fmt.Appendf(nil, "%s\n/*\n%s*/\n%s\n%s", workerHeading, b.license, b.loader, worker)
	version := sha256.Sum256(slices.Concat(b.program, script))
	page.Worker = fmt.Sprintf("%s?%x", workerName, version[:6])

	var index bytes.Buffer
	if err := page.Write(&index); err != nil {
		return 0, err
	}
	entry := func(name string, kind files.Kind, content []byte) files.Entry {
		size += len(content)
		return files.Entry{Name: name, Kind: kind, Fill: func(w io.Writer) error {
			_, err := w.Write(content)
			return err
		}}
	}
	entries := []files.Entry{
		entry("heapsim.bin", programKind, b.program),
		entry(workerName, workerKind, script),
		entry("index.html", files.Page, index.Bytes()),
	}
	return size, files.WriteFolder(dir, entries)
}
