package tracker

import (
	"cmp"
	"encoding/binary"
	"path"
	"slices"
	"strconv"
)

// Frame is a place in the source. Any part of it may be unknown.
type Frame struct {
	File     string
	Line     int
	Function string
}

// String returns a phrase such as "list.go:12 in push".
func (f Frame) String() string {
	if f.File == "" || f.Function == "" {
		return Printable(cmp.Or(f.location(f.File), f.Function, "an unknown place"))
	}
	return Printable(f.location(f.File) + " in " + f.Function)
}

// place is a short form of String, for use inside a sentence.
func (f Frame) place() string {
	if f.File == "" {
		return f.String()
	}
	return Printable(f.location(path.Base(f.File)))
}

func (f Frame) location(file string) string {
	if f.Line == 0 {
		return file
	}
	return file + ":" + strconv.Itoa(f.Line)
}

// Site is where a call was made, followed by its callers. It is empty if that
// is unknown. Blocks share their sites, so one must not be changed.
type Site []Frame

// Top returns the innermost frame, or the zero Frame.
func (s Site) Top() Frame {
	if len(s) == 0 {
		return Frame{}
	}
	return s[0]
}

// SiteID stands for a [Site] in one tracker. Zero is the unknown site.
type SiteID uint32

// lineFlag marks a SiteID that is only a line number.
const lineFlag SiteID = 1 << 31

// Line returns the site that is one line of [Options.File]. It takes no
// memory, which matters when each of millions of calls has a line of its own.
func Line(number int) SiteID { return lineFlag | SiteID(number) }

// Site returns the ID of a call stack, innermost frame first, for
// [Options.Locate]. Equal stacks get the same ID.
func (t *Tracker) Site(frames ...Frame) SiteID {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.sites.intern(frames)
}

// Frames returns the site that an ID stands for.
func (t *Tracker) Frames(id SiteID) Site {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.sites.site(id)
}

// sites keeps each site once, so that a record needs only a number.
type sites struct {
	file   string
	byID   []Site
	byText map[string]SiteID
	callers
}

func newSites(file string) sites {
	return sites{file: file, byID: []Site{nil}, byText: map[string]SiteID{"": 0}}
}

func (s *sites) intern(frames []Frame) SiteID {
	var key []byte
	for _, f := range frames {
		for _, n := range [...]int{f.Line, len(f.File), len(f.Function)} {
			key = binary.AppendVarint(key, int64(n))
		}
		key = append(append(key, f.File...), f.Function...)
	}
	text := string(key)
	id, known := s.byText[text]
	if !known {
		id = SiteID(len(s.byID))
		s.byText[text] = id
		s.byID = append(s.byID, slices.Clone(frames))
	}
	return id
}

func (s *sites) site(id SiteID) Site {
	switch {
	case id&lineFlag != 0:
		return Site{{File: s.file, Line: int(id &^ lineFlag)}}
	case int(id) < len(s.byID):
		return s.byID[id]
	}
	return nil
}
