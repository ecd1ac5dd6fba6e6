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
	"github.com/dustin/go-humanize/english"

	"github.com/heapsim/heapsim/heap/textbook"
	"github.com/heapsim/heapsim/tracker"
)

// value reads a setting's text into its field.
type value struct {
	Values []string `json:"menu,omitempty"` // if there are only a few; the default is first
	set    func(text string) error
}

func (v value) apply(text string) error {
	if text = strings.TrimSpace(text); text == "" {
		return errors.New("the value is empty")
	}
	return v.set(text)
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

// positive is a number above 0, since the libraries take 0 to mean the default.
func positive[N int | uint64](field *N, values ...string) value {
	return value{values, func(text string) error {
		n, err := ParseSize(text)
		if err == nil && (n == 0 || N(n) < 0 || uint64(N(n)) != n) {
			return fmt.Errorf("%s is out of range", text)
		}
		*field = N(n)
		return err
	}}
}

func yesOrNo(turn func(on bool)) value {
	return value{set: func(text string) error {
		on, err := strconv.ParseBool(text)
		if err != nil {
			return fmt.Errorf("%q is neither true nor false", text)
		}
		turn(on)
		return nil
	}}
}

// oneOf is a setting whose menu has these words. It takes any text, since the
// allocator refuses a wrong one itself.
func oneOf[T ~string](field *T, words ...T) (v value) {
	for _, word := range words {
		v.Values = append(v.Values, string(word))
	}
	v.set = func(text string) error {
		*field = T(text)
		return nil
	}
	return v
}

func allocatorName(list *textbook.List) value {
	names := slices.Concat(dlmalloc, textbooks)
	return value{names, func(name string) error {
		*list = ""
		if slices.Contains(textbooks, name) {
			*list = textbook.List(name)
		} else if name != "dlmalloc" {
			return fmt.Errorf("%q is none of %s", name, english.WordSeries(names, "and"))
		}
		return nil
	}}
}

func (s *Settings) setGuard(text string) error {
	n, err := ParseSize(text)
	s.Guard = cmp.Or(int(min(n, math.MaxInt32)), tracker.NoGuard)
	return err
}

func (s *Settings) setQuarantine(text string) (err error) {
	s.Quarantine, err = ParseSize(text)
	return err
}

func (s *Settings) setFill(on bool) {
	s.FillNew, s.FillFreed = 0, 0
	if on {
		s.FillNew, s.FillFreed = tracker.NewByte, tracker.FreedByte
	}
}

func (s *Settings) addRule(text string) error {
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
	return positive(&rule.MaxSize).set(high)
}
