package spool

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func useTempDir(t *testing.T, dir string) {
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir)
}

func TestBytesComeBackFromMemoryAndFromTheFile(t *testing.T) {
	dir := t.TempDir()
	useTempDir(t, dir)
	for _, size := range []int{0, 100, inMemory, inMemory + 1<<20 + 7} {
		written := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(written)
		var s Spool
		_, err := io.Copy(&s, struct{ io.Reader }{bytes.NewReader(written)})
		require.NoError(t, err)
		assert.Equal(t, size > inMemory, s.file != nil)
		for range 2 {
			read, err := io.ReadAll(s.Reader())
			require.NoError(t, err)
			assert.True(t, bytes.Equal(written, read), "size %d", size)
		}
		s.Close()
	}
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestNoPlaceForTheFile(t *testing.T) {
	useTempDir(t, t.TempDir()+"/missing")
	var s Spool
	_, err := s.Write(make([]byte, inMemory+1))
	assert.ErrorContains(t, err, "TMPDIR")
}
