package machine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/heapsim/heapsim/tracker"
)

// Reading the values of settings.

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

// inverted reads a switch that is on by default, into a setting that turns it off.
func inverted(off *bool, text string) error {
	err := yesOrNo(off, text)
	*off = !*off
	return err
}

// anyText reads a setting whose values the allocator checks.
func anyText[T ~string](setting *T, text string) error {
	*setting = T(text)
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
