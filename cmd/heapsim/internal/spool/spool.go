// Package spool keeps bytes to be read again: in memory while they are few,
// and in a temporary file once they are many.
package spool

import (
	"fmt"
	"io"
	"os"
	"sync"
)

const (
	pieceSize    = 64 << 10
	piecesInCore = 128
)

// A Spool grows at its end, and is read anywhere, by any goroutine. The zero
// value is empty. Close it when done.
type Spool struct {
	mu     sync.RWMutex
	pieces [][]byte // the first bytes, which stay in memory
	file   *os.File // those after them
	stored int64    // bytes in those two
	last   []byte   // the piece being filled
}

// Append adds bytes to the end, and returns the offset of the first.
func (s *Spool) Append(p []byte) (offset int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	offset = s.stored + int64(len(s.last))
	for len(p) > 0 {
		n := min(len(p), pieceSize-len(s.last))
		if s.last, p = append(s.last, p[:n]...), p[n:]; len(s.last) < pieceSize {
			break
		}
		if err := s.storeLast(); err != nil {
			return 0, fmt.Errorf("cannot keep a long trace in a temporary file (TMPDIR says where): %w", err)
		}
	}
	return offset, nil
}

// Write is Append as an [io.Writer].
func (s *Spool) Write(p []byte) (int, error) {
	if _, err := s.Append(p); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (s *Spool) storeLast() (err error) {
	if len(s.pieces) < piecesInCore {
		s.pieces, s.last = append(s.pieces, s.last), make([]byte, 0, pieceSize)
		s.stored += pieceSize
		return nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "heapsim-"); err != nil {
			return err
		}
		_ = os.Remove(s.file.Name()) // so that a kill leaves nothing; Windows refuses until Close
	}
	if _, err = s.file.Write(s.last); err == nil {
		s.stored, s.last = s.stored+pieceSize, s.last[:0]
	}
	return err
}

// ReadAt implements [io.ReaderAt].
func (s *Spool) ReadAt(p []byte, offset int64) (n int, err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for more := 0; n < len(p) && err == nil; n += more {
		switch at := offset + int64(n); {
		case at >= s.stored+int64(len(s.last)):
			return n, io.EOF
		case at >= s.stored:
			more = copy(p[n:], s.last[at-s.stored:])
		case at < piecesInCore*pieceSize:
			more = copy(p[n:], s.pieces[at/pieceSize][at%pieceSize:])
		default:
			more, err = s.file.ReadAt(p[n:n+int(min(int64(len(p)-n), s.stored-at))], at-piecesInCore*pieceSize)
		}
	}
	return n, err
}

// Size returns how many bytes have been written.
func (s *Spool) Size() int64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.stored + int64(len(s.last))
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
	s.pieces, s.file, s.stored, s.last = nil, nil, 0, nil
}
