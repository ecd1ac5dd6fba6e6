package tracker

import (
	"os"
	"strings"
)

// Sources finds the source lines that a report quotes. The zero value reads
// each file from disk, once.
type Sources struct {
	lines map[string][]string
}

// largestSource keeps a site that names some huge file from costing its size.
const largestSource = 16 << 20

// Add supplies the text of a file that is not on disk, or not as it was read.
func (s *Sources) Add(file, text string) {
	if s.lines == nil {
		s.lines = map[string][]string{}
	}
	s.lines[file] = strings.Split(text, "\n")
}

// Line returns one line of a file, counted from 1, or "" if it cannot be read.
func (s *Sources) Line(file string, line int) string {
	if _, known := s.lines[file]; !known && line > 0 {
		var text []byte
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.Size() > 0 && info.Size() <= largestSource {
			text, _ = os.ReadFile(file) // a line is a courtesy, so no error is worth stopping for
		}
		s.Add(file, string(text))
	}
	if lines := s.lines[file]; line >= 1 && line <= len(lines) {
		return strings.TrimSuffix(lines[line-1], "\r")
	}
	return ""
}
