// Package spool keeps bytes to be read again: in memory while they are few,
// and in a temporary file once they are many.
package spool

import (
	"bytes"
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
	memory []byte // nil once there is a file
	file   *os.File
	size   int64
}

// Write adds bytes to the end. It has no buffer, so write many at once.
func (s *Spool) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.size == 0 {
		s.memory = make([]byte, 0, inMemory) // pages cost nothing until they are used
	}
	if s.size+int64(len(p)) <= inMemory {
		s.memory = append(s.memory, p...)
	} else if err := s.writeToFile(p); err != nil {
		return 0, fmt.Errorf("cannot keep a long trace in a temporary file (TMPDIR says where): %w", err)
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
		if _, err := s.file.Write(s.memory); err != nil {
			return err
		}
		s.memory = nil
	}
	_, err = s.file.Write(p)
	return err
}

// ReadAt implements [io.ReaderAt].
func (s *Spool) ReadAt(p []byte, offset int64) (int, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.file != nil {
		return s.file.ReadAt(p, offset)
	}
	return bytes.NewReader(s.memory).ReadAt(p, offset)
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
