package bench

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/heapsim/heapsim/cmd/heapsim/harness"
)

// BenchmarkScript sets a script's loop of malloc and free beside the same loop
// over functions that do nothing. One call is one op.
func BenchmarkScript(b *testing.B) {
	loop := func(calls int) string {
		return fmt.Sprintf("for i in range(%d):\n    p = malloc(32)\n    free(p)\n", (calls+1)/2)
	}
	run := func(b *testing.B, source string) {
		file := scratchFile(b, "loop.star", []byte(source))
		b.ReportAllocs()
		b.ResetTimer()
		require.NoError(b, harness.Run(io.Discard, "run", "--max-steps=1000000000000", "--max-time=24h", file))
	}
	b.Run("heapsim", func(b *testing.B) { run(b, loop(b.N)) })
	b.Run("empty-defs", func(b *testing.B) { run(b, "def malloc(size): pass\ndef free(p): pass\n"+loop(b.N)) })

	// The floor: Go functions that do nothing, in an interpreter with no limits.
	b.Run("empty-builtins", func(b *testing.B) {
		nothing := starlark.NewBuiltin("nothing", func(*starlark.Thread, *starlark.Builtin, starlark.Tuple, []starlark.Tuple) (starlark.Value, error) {
			return starlark.None, nil
		})
		b.ReportAllocs()
		_, err := starlark.ExecFileOptions(&syntax.FileOptions{TopLevelControl: true, GlobalReassign: true},
			new(starlark.Thread), "loop.star", loop(b.N), starlark.StringDict{"malloc": nothing, "free": nothing})
		require.NoError(b, err)
	})
}

func scratchFile(b *testing.B, name string, content []byte) string {
	path := filepath.Join(b.TempDir(), name)
	require.NoError(b, os.WriteFile(path, content, 0o600))
	return path
}
