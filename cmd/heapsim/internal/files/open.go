// Package files is how the command meets the file system. [Open] turns
// whatever a user saved or piped in into plain text, and [Write] makes an
// output file whole or not at all, and never in place of a user's own.
package files

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	bufferSize = 64 << 10
	gzipMagic  = "\x1f\x8b"
)

// An Input reads as the text of a file, unpacked and in UTF-8.
type Input struct {
	Name string // what to call it in messages
	Size int64  // bytes as stored, or -1 if unknown, as for a pipe
	// Compressed is set for gzip, whose damage may show only at its end.
	Compressed bool

	text io.Reader
	raw  counter
	file *os.File // nil for standard input, which is not ours to close
}

// Open opens the named file, or stdin if the name is "-". Gzip is told by the
// content and UTF-16 by its byte-order mark. Errors read "name: cause".
func Open(name string, stdin io.Reader) (*Input, error) {
	in := &Input{Name: "<stdin>", Size: -1}
	in.raw.source = stdin
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, named(name, err)
		}
		in.Name, in.file, in.raw.source = name, file, file
	}
	if file, ok := in.raw.source.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			in.Size = info.Size()
		}
	}
	unpacked, err := unpack(bufio.NewReaderSize(&in.raw, bufferSize))
	if err != nil {
		in.Close()
		return nil, named(in.Name, err)
	}
	_, in.Compressed = unpacked.(gzipReader)
	in.text = transform.NewReader(unpacked, unicode.BOMOverride(transform.Nop))
	return in, nil
}

func unpack(stored *bufio.Reader) (io.Reader, error) {
	magic, err := stored.Peek(len(gzipMagic))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(magic) == gzipMagic {
		unpacker, err := gzip.NewReader(stored)
		return gzipReader{unpacker}, gzipFailure(err)
	}
	return stored, nil
}

type gzipReader struct{ *gzip.Reader }

func (g gzipReader) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	return n, gzipFailure(err)
}

func gzipFailure(err error) error {
	switch _, unreadable := errors.AsType[*fs.PathError](err); {
	case err == nil, errors.Is(err, io.EOF), unreadable:
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the gzip file is damaged: its compressed data is cut short")
	}
	return fmt.Errorf("the gzip file is damaged (%w)", err)
}

// Read reads decoded text.
func (in *Input) Read(p []byte) (int, error) { return in.text.Read(p) }

// Consumed returns how many of the Size stored bytes have been read. A
// progress bar may call it from another goroutine.
func (in *Input) Consumed() int64 { return in.raw.total.Load() }

// Close closes the file, but never standard input.
func (in *Input) Close() error {
	if in.file == nil {
		return nil
	}
	return in.file.Close()
}

type counter struct {
	source io.Reader
	total  atomic.Int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.source.Read(p)
	c.total.Add(int64(n))
	return n, err
}

// named words a system error as "name: cause", without the system call or the
// name of a temporary file.
func named(name string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}
