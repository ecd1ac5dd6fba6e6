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

func TestEveryFileIsPartOfTheKey(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	path := func(name, text string) string {
		return cachePath(fstest.MapFS{name: {Data: []byte(text)}}, "driver.o", nil)
	}
	assert.Equal(t, path("gnu/stubs.h", "a"), path("gnu/stubs.h", "a"))
	assert.NotEqual(t, path("gnu/stubs.h", "a"), path("gnu/stubs.h", "b"))
	assert.NotEqual(t, path("gnu/stubs.h", "a"), path("gnu/other.h", "a"))
}
