package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
)

// A Kind is a sort of output, known by how such a file starts. An output may
// replace only an empty file or one of its own kind, so that a slip such as
// "view -o *.star" destroys nothing.
type Kind struct {
	name  string
	start *regexp.Regexp
}

// headSize is how much of a file, once unpacked, shows its kind.
const headSize = 4 << 10

// NewKind returns the kind of the files whose first 4 KiB match pattern. The
// pattern should match what heapsim writes, and no file that a user makes. The
// name completes "it is not ...".
func NewKind(name, pattern string) Kind { return Kind{name, regexp.MustCompile(pattern)} }

// The kinds that several commands know.
var (
	Page      = NewKind("a page that heapsim wrote", `(?is)^<!doctype html.*(<title>heapsim</title>|<meta name="generator" content="heapsim)`)
	Recording = NewKind("a trace that heapsim recorded", `^heapsim trace \d`)
	// Any is for heapsim's private files, and for a user who has said to replace one.
	Any = NewKind("", "")
)

// Check returns the error that [Write] would give for what is now at name.
func (k Kind) Check(name string) error {
	target, inPlace := follow(name)
	if name == "-" || inPlace {
		return nil
	}
	info, err := os.Stat(target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return named(name, err)
	case info.Mode().Perm()&0o200 == 0:
		return fmt.Errorf("%s: not replaced, as it is read-only", name)
	}
	// A rename asks only for the folder's permission, so ask for the file's.
	file, err := os.OpenFile(target, os.O_RDWR, 0)
	if err != nil {
		return named(name, err)
	}
	defer file.Close()
	if info.Size() > 0 && !k.start.Match(head(file)) {
		return fmt.Errorf("%s: not replaced, as it is not %s; give the output another name, or remove the file first", name, k.name)
	}
	return nil
}

// head returns as much of the start of a file as can be read.
func head(file io.Reader) []byte {
	in, err := Open("-", file)
	if err != nil {
		return nil
	}
	start, _ := io.ReadAll(io.LimitReader(in, headSize))
	return start
}
