package lab

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/view/browsertest"
)

func TestPageShowsBlocksAndWords(t *testing.T) {
	a := open(t, poor(t, "modern", "WRITE"), Options{})
	result := test(t, a, parse(t, "a 0 304\na 1 13\nf 0\n"))
	recording, what, err := a.Record(result)
	require.NoError(t, err)
	assert.Equal(t, "3 calls of t.rep", what)
	var page bytes.Buffer
	require.NoError(t, recording.WritePage(&page))
	name := filepath.Join(t.TempDir(), "page.html")
	require.NoError(t, os.WriteFile(name, page.Bytes(), 0o600))

	tab := browsertest.Open(t, (&url.URL{Scheme: "file", Path: name, Fragment: "call=3"}).String())
	tab.Shows("#story h3", "p2 = mm_malloc(13)")
	tab.Mentions("#story", "the word at 0x10000138 goes from 0x0 to 0x10")
	tab.Mentions("#story", "its payload is the 13 bytes at 0x10000140")
	tab.Mentions("#rows", "p1")

	// The old value is the pattern as Go makes it, and the expected byte is as the driver did.
	tab.Press(browsertest.Right)
	tab.Shows("#story h3", "mm_free(p1)")
	tab.Mentions("#story", fmt.Sprintf("%02x to 0x", result.run.Damage.Expected))
	tab.Mentions("#story", "00, in p2")
	tab.Mentions("#story", "payload-changed")
}

func TestBlocksOfOneSizeKeepTheirOwnPayloads(t *testing.T) {
	a := open(t, poor(t, "classic", "NONE"), Options{})
	recording, _, err := a.Record(test(t, a, parse(t, "a 0 17\na 1 18\n")))
	require.NoError(t, err)
	unzipped, err := gzip.NewReader(bytes.NewReader(recording.Batches[0].Packed))
	require.NoError(t, err)
	changes, err := io.ReadAll(unzipped)
	require.NoError(t, err)
	assert.Contains(t, string(changes), `["payload",17]`)
	assert.Contains(t, string(changes), `["payload",18]`)
}

func TestPageOfALongRun(t *testing.T) {
	for _, course := range []string{"classic", "cs107"} {
		a := open(t, poor(t, course, "NONE"), Options{})
		recording, what, err := a.Record(test(t, a, haystack()))
		require.NoError(t, err)
		assert.Equal(t, "6,000 calls of t.rep", what)
		assert.Equal(t, 6001, recording.Last)
		assert.True(t, recording.Clean)
	}
}

func TestPageEndsWhereChangesAreTooMany(t *testing.T) {
	a := open(t, bumpWith("/*free*/", "memset(p, 0, *(unsigned *)((char *)p - 16));"), Options{})
	_, what, err := a.Record(test(t, a, parse(t, strings.Repeat("a 0 8\nf 0\n", 2)+"a 0 9000000\nf 0\n")))
	require.NoError(t, err)
	assert.Equal(t, "5 calls of the start of t.rep", what)
}
