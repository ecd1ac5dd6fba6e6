// Package spool keeps bytes to be read again: in memory while they are few,
// and in a temporary file once they are many.
package spool

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
)

const (
	pieceSize    = 256 << 10
	piecesInCore = 64
)

// A Spool is written once, and then read any number of times. The zero value
// is empty. Close it when done.
type Spool struct {
	pieces   [][]byte // the first bytes, which stay in memory
	file     *os.File // those after them
	fileSize int64
	last     []byte // the piece being filled
}

// Write adds bytes to the end.
func (s *Spool) Write(p []byte) (int, error) {
	s.last = append(s.last, p...)
	if len(s.last) >= pieceSize {
		if err := s.putAway(); err != nil {
			return 0, fmt.Errorf("cannot keep a long trace in a temporary file (TMPDIR says where): %w", err)
		}
	}
	return len(p), nil
}

func (s *Spool) putAway() (err error) {
	piece := s.last
	s.last = s.last[:0]
	if len(s.pieces) < piecesInCore {
		s.pieces = append(s.pieces, slices.Clone(piece))
		return nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "heapsim-"); err != nil {
			return err
		}
		_ = os.Remove(s.file.Name()) // so that a kill leaves nothing; Windows refuses until Close
	}
	n, err := s.file.Write(piece)
	s.fileSize += int64(n)
	return err
}

// Reader returns all that has been written.
func (s *Spool) Reader() io.Reader {
	var parts []io.Reader
	for _, piece := range s.pieces {
		parts = append(parts, bytes.NewReader(piece))
	}
	if s.file != nil {
		parts = append(parts, io.NewSectionReader(s.file, 0, s.fileSize))
	}
	return io.MultiReader(append(parts, bytes.NewReader(s.last))...)
}

// Close drops the bytes, and leaves an empty spool.
func (s *Spool) Close() {
	if s.file != nil {
		s.file.Close()
		os.Remove(s.file.Name())
	}
	*s = Spool{}
}
