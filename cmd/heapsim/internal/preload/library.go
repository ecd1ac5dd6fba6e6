package preload

import (
	"context"
	"embed"
	"io/fs"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/cc"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/symbols"
)

// The C source has a folder to itself, where go build does not take it for cgo.
//
//go:embed interposer
var source embed.FS

// buildLibrary returns the path of the library to preload.
func buildLibrary(ctx context.Context, scratch string) (string, error) {
	folder, _ := fs.Sub(source, "interposer")
	return cc.Cached(ctx, folder, symbols.OwnLibrary, scratch,
		"-std=gnu11", "-O2", "-g0", "-shared", "-fPIC", "-fvisibility=hidden", "-fasynchronous-unwind-tables",
		"-fno-builtin",         // or the compiler may reason about our functions as if they were the C library's
		"-static-libgcc",       // a private unwinder shares no lock with the program's
		"-Wl,-z,now",           // which keeps the dynamic linker out of malloc
		"-Wl,--hash-style=gnu", // as loader.c expects
		"-ldl", "-pthread")
}
