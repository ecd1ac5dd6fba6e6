package tracker

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Rule picks findings to ignore. A finding must match every field that is set.
type Rule struct {
	Kind Kind
	// Site is a file, a file:line or a function, and may have the wildcards of
	// [path.Match]. Leading folders and the package may be left out. It matches
	// any frame of where the mistake was made or the block was allocated.
	Site string
	// MinSize and MaxSize bound the size of the block.
	MinSize, MaxSize uint64
}

func (r Rule) validate() error {
	if r.Kind != "" && !slices.Contains(kinds, r.Kind) {
		return fmt.Errorf("there is no kind of finding %q; the kinds are %v", string(r.Kind), kinds)
	}
	if _, err := path.Match(r.Site, ""); err != nil {
		return fmt.Errorf("the site %q to ignore: %w", r.Site, err)
	}
	return nil
}

func (t *Tracker) ignores(f *Finding) bool {
	return slices.ContainsFunc(t.options.Ignore, func(r Rule) bool { return r.matches(f) })
}

func (r Rule) matches(f *Finding) bool {
	bySize := r.MinSize != 0 || r.MaxSize != 0
	switch {
	case r.Kind != "" && r.Kind != f.Kind:
		return false
	case bySize && (f.Block.ID == 0 || f.Block.Size < r.MinSize || r.MaxSize != 0 && f.Block.Size > r.MaxSize):
		return false
	}
	return r.Site == "" || slices.ContainsFunc(f.At, r.matchesFrame) || slices.ContainsFunc(f.Block.AllocatedAt, r.matchesFrame)
}

func (r Rule) matchesFrame(f Frame) bool {
	return r.matchesTail(f.File, "/") || r.matchesTail(f.File+":"+strconv.Itoa(f.Line), "/") || r.matchesTail(f.Function, ".")
}

// matchesTail tries name, and each rest of it after a separator.
func (r Rule) matchesTail(name, separator string) bool {
	for more := true; more; _, name, more = strings.Cut(name, separator) {
		if matched, _ := path.Match(r.Site, name); matched || name == r.Site {
			return true
		}
	}
	return false
}
