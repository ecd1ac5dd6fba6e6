package files

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"sync"
)

// Write makes the named file from what fill writes, which is buffered. The
// file appears only once it is whole: after any failure, one that was there
// before is as it was. That one must be writable, and empty or of the same
// kind. The name "-" stands for stdout, unless that is nil. A device or a pipe
// is written in place, and a symbolic link is followed.
//
// Fill is not called if the file cannot be created. Its own errors are
// returned as they are; the others read "name: cause".
func Write(name string, stdout io.Writer, kind Kind, fill func(io.Writer) error) error {
	if name == "-" && stdout != nil {
		return fillBuffered(stdout, fill)
	} else if name == "-" {
		name = "./-"
	}
	if err := kind.Check(name); err != nil {
		return err
	}
	out, err := create(name)
	if err != nil {
		return named(name, err)
	}
	defer out.release()
	if err := fillBuffered(namedWriter{name, out.file}, fill); err != nil {
		return err
	}
	return named(name, out.commit())
}

func fillBuffered(w io.Writer, fill func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(w, bufferSize)
	if err := fill(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}

// An Entry is one file of a folder. Its name may have slashes.
type Entry struct {
	Name string
	Kind Kind
	Fill func(io.Writer) error
}

// WriteFolder writes files into a folder, which it makes if need be. It writes
// none unless all may be written, and leaves the folder's other files alone.
func WriteFolder(dir string, entries []Entry) error {
	if dir == "-" {
		return errors.New("-: a folder cannot go to standard output")
	}
	for _, entry := range entries {
		if !filepath.IsLocal(entry.Name) {
			return fmt.Errorf("%q is not a name within %s", entry.Name, dir)
		}
		if err := entry.Kind.Check(filepath.Join(dir, entry.Name)); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name)
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return named(filepath.Dir(name), err)
		}
		if err := Write(name, nil, entry.Kind, entry.Fill); err != nil {
			return err
		}
	}
	return nil
}

// An output is a file being written, with the two ways in which that can end.
type output struct {
	file    *os.File
	commit  func() error
	discard func() error // harmless after commit
}

// unfinished has the names of the temporary files that exist now.
var unfinished = struct {
	sync.Mutex
	names map[string]bool
}{names: map[string]bool{}}

// Exit ends the process at once, and leaves no temporary file of a Write that
// is under way.
func Exit(status int) {
	unfinished.Lock()
	for name := range unfinished.names {
		os.Remove(name)
	}
	os.Exit(status)
}

func create(name string) (output, error) {
	target, inPlace := follow(name)
	if inPlace {
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
		return output{file, file.Close, file.Close}, err
	}
	unfinished.Lock()
	defer unfinished.Unlock()
	out, err := createBeside(target)
	if err == nil {
		unfinished.names[out.file.Name()] = true
	}
	return out, err
}

func (o output) release() {
	_ = o.discard()
	unfinished.Lock()
	defer unfinished.Unlock()
	delete(unfinished.names, o.file.Name())
}

var descriptorName = regexp.MustCompile(`^/(dev/(std|fd/)|proc/[^/]+/fd/)`)

// follow returns where name leads through symbolic links, though nothing may be
// there yet, and whether that is something which a rename must not replace. The
// names of open descriptors count even when a shell has pointed them at an
// ordinary file.
func follow(name string) (target string, inPlace bool) {
	const maxLinks = 40
	for range maxLinks {
		if descriptorName.MatchString(name) {
			return name, true
		}
		link, err := os.Readlink(name)
		if err != nil {
			break
		}
		if dir, _ := filepath.Split(name); !filepath.IsAbs(link) {
			link = dir + link // not Join, which would take ".." out past a linked folder
		}
		name = link
	}
	info, err := os.Stat(name)
	return name, err == nil && !info.Mode().IsRegular()
}

type namedWriter struct {
	name string
	file *os.File
}

func (w namedWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	return n, named(w.name, err)
}
