package files

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	w.Close()
	return packed.String()
}

func TestOpenDecodes(t *testing.T) {
	for name, test := range map[string]struct{ stored, want string }{
		"empty":          {"", ""},
		"one byte":       {"a", "a"},
		"plain":          {"é\n", "é\n"},
		"UTF-8 mark":     {"\xef\xbb\xbfé\n", "é\n"},
		"UTF-16LE":       {"\xff\xfe\xe9\x00\n\x00", "é\n"},
		"UTF-16BE":       {"\xfe\xff\x00\xe9\x00\n", "é\n"},
		"gzipped UTF-16": {gzipped("\xff\xfe\xe9\x00\n\x00"), "é\n"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "input")
			require.NoError(t, os.WriteFile(path, []byte(test.stored), 0o666))
			for source, size := range map[string]int{path: len(test.stored), "-": -1} {
				in, err := Open(source, strings.NewReader(test.stored))
				require.NoError(t, err)
				text, err := io.ReadAll(in)
				require.NoError(t, err)
				assert.Equal(t, test.want, string(text))
				assert.EqualValues(t, size, in.Size)
				assert.EqualValues(t, len(test.stored), in.Consumed())
				assert.NoError(t, in.Close())
			}
		})
	}
}

func TestOpenNamesTheFileInErrors(t *testing.T) {
	_, err := Open("missing.rep", nil)
	require.ErrorIs(t, err, fs.ErrNotExist)
	assert.Regexp(t, `^missing\.rep: `, err.Error())

	_, err = Open(t.TempDir(), nil)
	assert.Error(t, err)
}

func writing(text string, result error) func(io.Writer) error {
	return func(w io.Writer) error {
		fmt.Fprint(w, text)
		return result
	}
}

func assertHolds(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, want, string(got))
}

func TestFailedWriteKeepsTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "out")
	require.NoError(t, Write(path, writing("old", nil)))

	broken := errors.New("broken")
	require.ErrorIs(t, Write(path, writing(strings.Repeat("new", bufferSize), broken)), broken)
	assertHolds(t, path, "old")
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestWriteKeepsLinksAndDescriptors(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs symbolic links and /dev/fd")
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "out"))
	require.NoError(t, err)
	defer file.Close()

	require.NoError(t, Write(fmt.Sprint("/dev/fd/", file.Fd()), writing("in place", nil)))
	text, err := io.ReadAll(file)
	require.NoError(t, err)
	assert.Equal(t, "in place", string(text))

	link := file.Name() + ".link"
	require.NoError(t, os.Symlink(file.Name(), link))
	require.NoError(t, Write(link, writing("through the link", nil)))
	assertHolds(t, file.Name(), "through the link")

	assert.True(t, isStream(os.DevNull))
}
