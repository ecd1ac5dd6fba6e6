// Package spool keeps bytes to be read again: in memory while they are few,
// and in a temporary file once they are many.
package spool

import (
	"fmt"
	"io"
	"os"
	"sync"
)

// inMemory is how many bytes need no file.
const inMemory = 8 << 20

// A Spool grows at its end, and is read anywhere, by any goroutine. The zero
// value is empty. Close it when done.
type Spool struct {
	mu     sync.RWMutex
	memory []byte   // the first bytes
	file   *os.File // those after them
	size   int64
}

// Write adds bytes to the end. It has no buffer, so write many at once.
func (s *Spool) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.memory == nil {
		s.memory = make([]byte, 0, inMemory) // pages cost nothing until they are used
	}
	fits := min(len(p), inMemory-len(s.memory))
	if s.memory = append(s.memory, p[:fits]...); fits < len(p) {
		if err := s.writeToFile(p[fits:]); err != nil {
			return fits, fmt.Errorf("cannot keep a long trace in a temporary file (TMPDIR says where): %w", err)
		}
	}
	s.size += int64(len(p))
	return len(p), nil
}

func (s *Spool) writeToFile(p []byte) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "heapsim-"); err != nil {
			return err
		}
		_ = os.Remove(s.file.Name()) // so that a kill leaves nothing; Windows refuses until Close
	}
	_, err = s.file.Write(p)
	return err
}

// ReadAt implements [io.ReaderAt].
func (s *Spool) ReadAt(p []byte, offset int64) (int, error) {
	s.mu.RLock()
	memory, file := s.memory, s.file
	s.mu.RUnlock()
	n := copy(p, memory[min(offset, int64(len(memory))):])
	if n == len(p) {
		return n, nil
	} else if file == nil {
		return n, io.EOF
	}
	more, err := file.ReadAt(p[n:], offset+int64(n)-inMemory)
	return n + more, err
}

// Size returns how many bytes have been written.
func (s *Spool) Size() int64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.size
}

// Reader returns all that has been written.
func (s *Spool) Reader() io.Reader { return io.NewSectionReader(s, 0, s.Size()) }

// Close drops the bytes, and leaves an empty spool.
func (s *Spool) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file != nil {
		s.file.Close()
		os.Remove(s.file.Name())
	}
	s.memory, s.file, s.size = nil, nil, 0
}
