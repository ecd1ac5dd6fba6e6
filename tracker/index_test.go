package tracker

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Once the index is built, every call has to keep it up.
func TestSoundCallsBuildNoIndex(t *testing.T) {
	tr, err := New(Options{})
	require.NoError(t, err)
	defer tr.Close()
	p, err := tr.Realloc(Ptr{}, 8)
	require.NoError(t, err)
	p, err = tr.Realloc(p, 800)
	require.NoError(t, err)
	require.NoError(t, tr.Free(p))
	require.NoError(t, tr.Free(Ptr{}))
	assert.Nil(t, tr.index)
}
