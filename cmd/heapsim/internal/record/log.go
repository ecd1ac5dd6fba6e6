package record

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// The layout of the log, as in interposer/log.c and interposer/interposer.h.
const (
	word       = 8
	cursorAt   = 0 * word
	stoppedAt  = 2 * word
	headerSize = 3 * word
	recordSize = 4 * word // without its tail

	maxLogSize = 256 << 30 // the file is sparse, so only what is used takes room
)

type kind uint8

const (
	kindMalloc kind = iota + 1
	kindCalloc
	kindRealloc
	kindMemalign
	kindFree
	kindReturn
	kindStart
	kindMapping
	kindExiting
	kindCleanup
)

const (
	stateCalled = iota
	stateReturned
	stateOvertaken
)

var native = binary.NativeEndian

// An entry is one record. interposer.h says what a, b, c and the tail hold.
type entry struct {
	at      uint64 // offset in the log
	kind    kind
	state   uint8
	image   uint32
	a, b, c uint64
	tail    []byte // valid until the next entry is read
}

func (e *entry) text() string { return string(bytes.TrimRight(e.tail, "\x00")) }

// A logFile is the file that the recorded processes append to.
type logFile struct {
	file       *os.File
	end        int64 // set by stop
	overflowed bool  // likewise
}

func createLog(path string) (*logFile, error) {
	size, err := room(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(path, native.AppendUint64(nil, headerSize), 0o600); err != nil {
		return nil, err
	}
	if err := os.Truncate(path, int64(min(size, maxLogSize))); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	return &logFile{file: file}, err
}

// stop ends the logging of any process that has outlived the program.
func (l *logFile) stop() error {
	var header [headerSize]byte
	if _, err := l.file.ReadAt(header[:], 0); err != nil {
		return err
	}
	l.end = int64(min(native.Uint64(header[cursorAt:]), maxLogSize))
	l.overflowed = native.Uint64(header[stoppedAt:]) != 0
	_, err := l.file.WriteAt(native.AppendUint64(nil, 1), stoppedAt)
	return err
}

// each visits the records in order, skipping those that were never finished.
func (l *logFile) each(visit func(*entry)) error {
	const longest = word << 16
	in := bufio.NewReaderSize(io.NewSectionReader(l.file, headerSize, l.end-headerSize), longest)
	var e entry
	for at := uint64(headerSize); ; {
		record, err := in.Peek(recordSize)
		size := word
		if err == nil {
			size = max(word, word*int(native.Uint16(record)))
			record, err = in.Peek(size)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if size >= recordSize && record[2] != 0 {
			e = entry{
				at: at, kind: kind(record[2]), state: record[3], image: native.Uint32(record[4:]),
				a: native.Uint64(record[word:]), b: native.Uint64(record[2*word:]), c: native.Uint64(record[3*word:]),
				tail: record[recordSize:],
			}
			visit(&e)
		}
		_, _ = in.Discard(size) // cannot fail after Peek
		at += uint64(size)
	}
}
