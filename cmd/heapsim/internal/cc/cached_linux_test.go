package cc

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestACacheThatOthersCanWriteIsNotUsed(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", cache)
	path := func() string { return cachePath(fstest.MapFS{}, "library.so", nil) }
	require.NotEmpty(t, path())

	ours := filepath.Join(cache, "heapsim")
	require.NoError(t, os.Chmod(ours, 0o777))
	assert.Empty(t, path())

	require.NoError(t, os.Chmod(ours, 0o755))
	if os.Geteuid() == 0 {
		require.NoError(t, os.Chown(ours, 1234, 1234))
		assert.Empty(t, path())
	}
}
