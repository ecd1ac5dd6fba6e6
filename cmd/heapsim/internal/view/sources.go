package view

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/tracker"
)

// source is a file that the page lists.
type source struct {
	Name       string      `json:"name"`
	Lines      []string    `json:"lines"`
	FirstCalls map[int]int `json:"firstCalls"` // by line
}

// place is a line of one of a recording's sources. It is zero if there is none.
type place struct {
	Source int `json:"source,omitempty"`
	Line   int `json:"line,omitempty"`
}

// sourceBudget is how many bytes of source a page takes from disk.
const sourceBudget = 8 << 20

// A trace can name any file, and a page gets passed around, so only files of
// these kinds are read.
var sourceExtensions = []string{".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp"}

// AddSource gives the text of a file that sites name. C and C++ files need no
// such call, since they are read from disk.
func (r *Recorder) AddSource(file, text string) {
	r.sourceIndex[file] = len(r.Sources)
	text = strings.TrimSuffix(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"), "\n")
	r.Sources = append(r.Sources, source{words.Printable(filepath.Base(file)), strings.Split(text, "\n"), map[int]int{}})
}

// placeOf returns the innermost frame of a site that is in the user's own source.
func (r *Recorder) placeOf(site tracker.Site) place {
	for _, frame := range site {
		if _, known := r.sourceIndex[frame.File]; !known {
			r.readSource(frame.File)
		}
		if i := r.sourceIndex[frame.File]; i >= 0 && 0 < frame.Line && frame.Line <= len(r.Sources[i].Lines) {
			return place{i, frame.Line}
		}
	}
	return place{}
}

// readSource adds a file from disk, or notes that it is not to be listed. A
// listing is a courtesy, so no error is worth stopping for.
func (r *Recorder) readSource(file string) {
	r.sourceIndex[file] = -1
	if !slices.Contains(sourceExtensions, filepath.Ext(file)) || strings.HasPrefix(file, "/usr/include/") {
		return
	}
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > sourceBudget-r.sourceBytes {
		return
	}
	if text, err := os.ReadFile(file); err == nil {
		r.sourceBytes += int64(len(text))
		r.AddSource(file, string(text))
	}
}

// noteFirstCall has a click on a line lead to the latest call, unless the line has made one before.
func (r *Recorder) noteFirstCall(p place) {
	if p.Line > 0 && r.Sources[p.Source].FirstCalls[p.Line] == 0 {
		r.Sources[p.Source].FirstCalls[p.Line] = r.calls
	}
}
