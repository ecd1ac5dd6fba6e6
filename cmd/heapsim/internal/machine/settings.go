package machine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// Settings describe a machine.
type Settings struct {
	tracker.Options
	Raw bool // no tracker: mistakes reach the allocator as they would in C
}

// Choice is one setting as a user gave it: a flag, an argument of a script's
// heap(), or a field of the web page. All are read by the one table below.
type Choice struct{ Name, Value string }

// Setting is a thing that can be chosen.
type Setting struct {
	Name     string
	Argument string // what its value is called in help; "" for a switch
	Help     string
	set      func(s *Settings, value string) error
}

// Table lists the settings.
var Table = []Setting{
	{"dlmalloc", "VERSION", "2.8.3 (default) or 2.8.6", func(s *Settings, v string) error {
		s.Heap.Version = heap.Version(v)
		return nil
	}},
	{"bits", "N", "word size: 32 (default) or 64", func(s *Settings, v string) error { return positive(&s.Heap.Bits, v) }},
	{"align", "N", "alignment: 8, 16, 32 or 64 (default 8; 16 for 2.8.6 at 64 bits)", func(s *Settings, v string) error {
		return positive(&s.Heap.Align, v)
	}},
	{"footers", "", "put a check value after each live chunk", func(s *Settings, v string) error { return yesOrNo(&s.Heap.Footers, v) }},
	{"arena", "SIZE", "memory of the simulated machine (default 1GiB)", func(s *Settings, v string) error {
		return positive(&s.Heap.Arena, v)
	}},
	{"fit", "POLICY", "dlmalloc (default), first, next, best or worst", func(s *Settings, v string) error {
		s.Heap.Fit = heap.Fit(v)
		return nil
	}},
	{"guard", "N", "guard bytes after each block (default 8; 0 for a trace)", setGuard},
	{"raw", "", "no tracker: mistakes reach the allocator as they would in C", func(s *Settings, v string) error { return yesOrNo(&s.Raw, v) }},
	{"fill", "", "fill new blocks with 0xCD, freed ones with 0xDD (on for a script)", setFill},
	{"quarantine", "SIZE", "hold back this much freed memory, to catch unchecked writes", func(s *Settings, v string) (err error) {
		s.Quarantine, err = ParseSize(v)
		return err
	}},
	{"stack-depth", "N", "frames to keep for each call", func(s *Settings, v string) error { return positive(&s.StackDepth, v) }},
	{"history", "N", "freed blocks to remember (default 16384)", func(s *Settings, v string) error { return positive(&s.History, v) }},
	{"max-findings", "N", "mistakes to keep; more are counted (default 100000)", func(s *Settings, v string) error {
		return positive(&s.MaxFindings, v)
	}},
	{"fail-at", "N", "make the Nth allocating call fail", func(s *Settings, v string) error { return positive(&s.FailAt, v) }},
	{"stop-at", "ID", "stop at the call that would allocate this block", func(s *Settings, v string) error { return positive(&s.StopAt, v) }},
	{"ignore", "RULE", "drop findings, as in leak or kind=leak,site=f.star:3,size=1-64", addRule},
}

// Resolve applies lists of choices in order, so that the last one wins.
func Resolve(lists ...[]Choice) (Settings, error) {
	var s Settings
	for _, choices := range lists {
		for _, choice := range choices {
			i := slices.IndexFunc(Table, func(setting Setting) bool { return setting.Name == choice.Name })
			if i < 0 {
				return s, fmt.Errorf("there is no setting %q", choice.Name)
			}
			err := errors.New("the value is empty")
			if value := strings.TrimSpace(choice.Value); value != "" {
				err = Table[i].set(&s, value)
			}
			if err != nil {
				return s, fmt.Errorf("%s: %w", choice.Name, err)
			}
		}
	}
	return s, nil
}

// ParseSize reads a number such as 4096, 0x1000, 64KiB or "1 GB".
func ParseSize(text string) (uint64, error) {
	base := 10
	if strings.HasPrefix(strings.ToLower(text), "0x") {
		base = 0
	}
	if n, err := strconv.ParseUint(text, base, 64); err == nil {
		return n, nil
	}
	// A fraction of a byte, or a comma that may be a decimal one, is a slip.
	n, err := humanize.ParseBytes(text)
	if err != nil || strings.Contains(text, ",") || !strings.ContainsFunc(text, unicode.IsLetter) {
		return 0, fmt.Errorf("%q is not a number such as 4096, 0x1000 or 64KiB", text)
	}
	return n, nil
}

// positive reads a setting for which the libraries take 0 to mean the default.
func positive[N int | uint64](setting *N, text string) error {
	n, err := ParseSize(text)
	if err == nil && (n == 0 || N(n) < 0 || uint64(N(n)) != n) {
		return fmt.Errorf("%s is out of range", text)
	}
	*setting = N(n)
	return err
}

func yesOrNo(setting *bool, text string) (err error) {
	if *setting, err = strconv.ParseBool(text); err != nil {
		return fmt.Errorf("%q is neither true nor false", text)
	}
	return nil
}

func setGuard(s *Settings, text string) error {
	n, err := ParseSize(text)
	s.Guard = cmp.Or(int(min(n, math.MaxInt32)), tracker.NoGuard)
	return err
}

func setFill(s *Settings, text string) error {
	var on bool
	err := yesOrNo(&on, text)
	s.FillNew, s.FillFreed = 0, 0
	if on {
		s.FillNew, s.FillFreed = tracker.NewByte, tracker.FreedByte
	}
	return err
}

func addRule(s *Settings, text string) error {
	var rule tracker.Rule
	for part := range strings.SplitSeq(text, ",") {
		key, value, named := strings.Cut(strings.TrimSpace(part), "=")
		if !named {
			key, value = "kind", key
		}
		switch {
		case value == "":
			return errors.New("a part of the rule is empty")
		case key == "kind" && rule.Kind != "":
			return errors.New("a rule has one kind; give another rule for the next")
		case key == "kind":
			rule.Kind = tracker.Kind(value)
		case key == "site":
			rule.Site = value
		case key == "size":
			if err := setSizeRange(&rule, value); err != nil {
				return err
			}
		default:
			return fmt.Errorf("%q is none of kind, site and size", key)
		}
	}
	s.Ignore = append(s.Ignore, rule)
	return nil
}

// setSizeRange reads "24", "1-64", "-64" or "64-".
func setSizeRange(rule *tracker.Rule, text string) (err error) {
	low, high, isRange := strings.Cut(text, "-")
	if !isRange {
		high = low
	}
	if rule.MinSize, err = ParseSize(cmp.Or(low, "0")); err != nil || high == "" {
		return err
	}
	return positive(&rule.MaxSize, high)
}
