package preload

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The checks are in testdata/stacks.c. Another machine's run under an emulator.
func TestStacks(t *testing.T) {
	machines := []struct{ compiler, emulator string }{
		{"cc", ""},
		{"aarch64-linux-gnu-gcc", "qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu"},
	}
	sources := strings.Fields("interposer/stack.c interposer/walk.c interposer/cfi.c interposer/cache.c interposer/mappings.c")
	for _, m := range machines {
		for _, flags := range []string{"-O0", "-O2 -fomit-frame-pointer"} {
			t.Run(m.compiler+" "+flags, func(t *testing.T) {
				t.Parallel()
				emulator, _, _ := strings.Cut(m.emulator, " ")
				for _, tool := range []string{m.compiler, cmp.Or(emulator, "cc")} {
					if _, err := exec.LookPath(tool); err != nil && os.Getenv("CI") == "" {
						t.Skip("needs " + tool)
					}
				}
				program := filepath.Join(t.TempDir(), "stacks")
				common := []string{"-Wall", "-Wextra", "-Werror", "-Iinterposer", "-pthread", "-static-libgcc", "-o", program, "testdata/stacks.c"}
				output, err := exec.Command(m.compiler, slices.Concat(strings.Fields(flags), common, sources)...).CombinedOutput()
				require.NoError(t, err, "%s", output)

				argv := append(strings.Fields(m.emulator), program)
				output, err = exec.Command(argv[0], argv[1:]...).CombinedOutput()
				require.NoError(t, err, "%s", output)
				assert.Equal(t, "done\n", string(output))
			})
		}
	}
}
