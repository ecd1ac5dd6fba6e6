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
	require.NoError(t, Write(path, nil, Any, writing("old", nil)))

	broken := errors.New("broken")
	require.ErrorIs(t, Write(path, nil, Any, writing(strings.Repeat("new", bufferSize), broken)), broken)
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

	require.NoError(t, Write(fmt.Sprint("/dev/fd/", file.Fd()), nil, Any, writing("in place", nil)))
	text, err := io.ReadAll(file)
	require.NoError(t, err)
	assert.Equal(t, "in place", string(text))

	link := file.Name() + ".link"
	require.NoError(t, os.Symlink(file.Name(), link))
	require.NoError(t, Write(link, nil, Any, writing("through the link", nil)))
	assertHolds(t, file.Name(), "through the link")

	require.NoError(t, os.Remove(file.Name()))
	require.NoError(t, Write(link, nil, Page, writing("through a dangling link", nil)))
	assertHolds(t, file.Name(), "through a dangling link")
	require.ErrorContains(t, Write(link, nil, Page, writing("", nil)), "not replaced")

	require.NoError(t, Write(os.DevNull, nil, Page, writing("nowhere", nil)))
}

func TestWriteReplacesOnlyItsOwnKind(t *testing.T) {
	for name, test := range map[string]struct {
		old     string
		mode    os.FileMode
		refusal string
	}{
		"empty":          {"", 0o666, ""},
		"same kind":      {"heapsim trace 1\n", 0o666, ""},
		"gzipped":        {gzipped("heapsim trace 1\n"), 0o666, ""},
		"source":         {"int main() {}\n", 0o666, "it is not a trace that heapsim recorded"},
		"gzipped source": {gzipped("int main() {}\n"), 0o666, "it is not a trace that heapsim recorded"},
		"damaged gzip":   {"\x1f\x8b...", 0o666, "it is not a trace that heapsim recorded"},
		"read-only":      {"heapsim trace 1\n", 0o444, "it is read-only"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "out")
			require.NoError(t, os.WriteFile(path, []byte(test.old), test.mode))
			err := Write(path, nil, Recording, writing("new", nil))
			if test.refusal == "" {
				require.NoError(t, err)
				assertHolds(t, path, "new")
			} else {
				require.ErrorContains(t, err, test.refusal)
				assertHolds(t, path, test.old)
			}
		})
	}
}

func TestDashIsStandardOutput(t *testing.T) {
	var stdout strings.Builder
	require.NoError(t, Write("-", &stdout, Page, writing("text", nil)))
	assert.Equal(t, "text", stdout.String())
	assert.NoFileExists(t, "-")
}

func TestAFolderIsWrittenOnlyIfEveryFileMayBe(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	require.NoError(t, WriteFolder(dir, []Entry{{"sub/mine", Page, writing("mine", nil)}}))
	err := WriteFolder(dir, []Entry{{"first", Page, writing("", nil)}, {"sub/mine", Page, writing("", nil)}})
	require.ErrorContains(t, err, "not replaced")
	assert.NoFileExists(t, filepath.Join(dir, "first"))
	assertHolds(t, filepath.Join(dir, "sub", "mine"), "mine")
	assert.ErrorContains(t, WriteFolder(dir, []Entry{{"../outside", Page, writing("", nil)}}), "not a name within")
}
