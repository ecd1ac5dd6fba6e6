package files

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Write makes the named file from what fill writes, which is buffered. The
// file appears only once it is whole: after any failure, one that was there
// before is as it was. A device or a pipe, such as /dev/stdout, is written in
// place, and a symbolic link is followed.
//
// Fill is not called if the file cannot be created. Its own errors are
// returned as they are; the others read "name: cause".
func Write(name string, fill func(io.Writer) error) error {
	out, err := create(name)
	if err != nil {
		return named(name, err)
	}
	defer func() { _ = out.discard() }()

	buffered := bufio.NewWriterSize(namedWriter{name, out.file}, bufferSize)
	if err := fill(buffered); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	return named(name, out.commit())
}

// An output is a file being written, with the two ways in which that can end.
type output struct {
	file    *os.File
	commit  func() error
	discard func() error // harmless after commit
}

func create(name string) (output, error) {
	if isStream(name) {
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
		return output{file, file.Close, file.Close}, err
	}
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	return createBeside(name)
}

// isStream reports whether name is something that a rename must not replace.
// The names of open descriptors count even when a shell has pointed them at
// an ordinary file.
func isStream(name string) bool {
	for _, prefix := range []string{"/dev/std", "/dev/fd/", "/proc/"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	info, err := os.Stat(name)
	return err == nil && !info.Mode().IsRegular()
}

type namedWriter struct {
	name string
	file *os.File
}

func (w namedWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	return n, named(w.name, err)
}
