package quiz

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/heapsim/heapsim/chunk"
)

// answer is the right answer to an exercise.
type answer struct {
	text string
	// matches marks a reply, in lower case. Its error is for one that is not
	// wrong but cannot be understood.
	matches func(reply string) (bool, error)
}

var (
	// zeroFraction is what a spreadsheet may add to a whole number.
	zeroFraction = regexp.MustCompile(`[.,]00?$`)
	// thousands is a number with points between its groups of digits, as in German.
	thousands = regexp.MustCompile(`^\d{1,3}(\.\d{3})+$`)
	// twoBits ends a header as a figure spells it, in binary.
	twoBits = regexp.MustCompile(`/ *1([01]) *$`)
	toSum   = strings.NewReplacer("pinuse", "1", "cinuse", "2", "previous allocated", "2", "allocated", "1",
		"none", "0", "null", "0", "bytes", "", "|", "+", "/", "+", ",", "", "_", "", " ", "")
)

// number takes a value in hexadecimal or decimal, or a sum such as "24 | PINUSE"
// or the book's "24/1", which with two flags is "24/11" in a figure. Digits alone
// are right if they are right in either base.
func number(want uint64, text string) answer {
	return inBases(want, text, "a number, such as 0x1b or 27", 10, 16)
}

// count is number for an amount, whose digits alone are decimal.
func count(want uint64, text string) answer { return inBases(want, text, "a number, such as 12", 10) }

func inBases(want uint64, text, expected string, bases ...int) answer {
	return answer{text, func(reply string) (right bool, err error) {
		reply, _, _ = strings.Cut(reply, "(")
		reply = zeroFraction.ReplaceAllString(reply[strings.LastIndex(reply, "=")+1:], "")
		if thousands.MatchString(reply) {
			reply = strings.ReplaceAll(reply, ".", "")
		}
		reply = twoBits.ReplaceAllString(reply, "+2+$1")
		err = errors.New(expected)
		for _, base := range bases {
			if got, ok := sum(toSum.Replace(reply), base); ok {
				right, err = right || got == want, nil
			}
		}
		return right, err
	}}
}

// address is number for the start of a chunk, which may also go by its row's name.
func address(want chunk.Chunk, rows []row) answer {
	a := number(uint64(want), want.String())
	return answer{a.text, func(reply string) (bool, error) {
		if i := slices.IndexFunc(rows, func(r row) bool { return strings.EqualFold(r.name, reply) }); i >= 0 {
			return rows[i].Chunk == want, nil
		}
		return a.matches(reply)
	}}
}

var caseNumber = regexp.MustCompile(`^(?:case)?[ #]*([1-4])(?:[.,]00?)?(?: *\(.*)?$`)

// coalescingCase takes "3" or "case 3".
func coalescingCase(want int) answer {
	return answer{fmt.Sprint("case ", want), func(reply string) (bool, error) {
		if match := caseNumber.FindStringSubmatch(reply); match != nil {
			return match[1] == strconv.Itoa(want), nil
		}
		return false, errors.New("a case, from 1 to 4")
	}}
}

func sum(text string, usualBase int) (total uint64, ok bool) {
	for term := range strings.SplitSeq(text, "+") {
		base := usualBase
		if digits, isHex := strings.CutPrefix(term, "0x"); isHex {
			term, base = digits, 16
		}
		n, err := strconv.ParseUint(term, base, 64)
		if err != nil {
			return 0, false
		}
		total += n
	}
	return total, true
}

var placeName = regexp.MustCompile(`\b(?:(s|small|t|tree)[ _-]*(?:bins?)?[ #\[]*0*(\d+)|(dv|designated victim)|(top))\b`)

// place takes "small bin 3", "small 3", "s3", "treebin[0]", "dv" or "top".
func place(want string, size uint64) answer {
	return answer{fmt.Sprintf("%s (%d bytes)", want, size), func(reply string) (bool, error) {
		matches := placeName.FindAllStringSubmatch(reply, -1)
		if len(matches) != 1 {
			return false, errors.New("one place, such as small 3, tree 0, dv or top")
		}
		switch match := matches[0]; {
		case match[3] != "":
			return want == "dv", nil
		case match[4] != "":
			return want == "top", nil
		case match[1][0] == 's':
			return want == "small bin "+match[2], nil
		default:
			return want == "tree bin "+match[2], nil
		}
	}}
}

var word = regexp.MustCompile(`[^\s,;.+&/|()\[\]{}"'-]+`)

// names takes rows in any order, by name or by address. It does not matter
// whether the subject of the question is among them.
func names(want []string, subject string, rows []row) answer {
	fillers := []string{subject, "and", "with", "only", "none", "nothing", "no"}
	return answer{cmp.Or(strings.Join(want, ", "), "none"), func(reply string) (bool, error) {
		named := map[string]bool{}
		for _, name := range word.FindAllString(reply, -1) {
			i := slices.IndexFunc(rows, func(r row) bool {
				return strings.EqualFold(r.name, name) || r.Chunk.String() == "0x"+strings.TrimPrefix(name, "0x")
			})
			if i >= 0 {
				named[rows[i].name] = true
			} else if !slices.Contains(fillers, name) {
				return false, errors.New("names from the picture, such as b, F1 or top, or none")
			}
		}
		delete(named, subject)
		return len(named) == len(want) && !slices.ContainsFunc(want, func(name string) bool { return !named[name] }), nil
	}}
}
