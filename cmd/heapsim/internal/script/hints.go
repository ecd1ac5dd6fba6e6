package script

import (
	"regexp"
	"strings"
)

// hint is advice for an error on a line that looks like C or Python.
type hint struct {
	cause  string // part of the error, or "" for any
	line   string // a pattern
	advice string
}

const cType = `(const |unsigned |static |struct \w+|void\b|char\b|short\b|int\b|long\b|float\b|double\b|size_t\b|u?int\d+_t\b)`

var hints = []hint{
	{"", `^\s*(//|/\*)|;\s*(//|/\*)`, "a comment starts with #"},
	{"", `^\s*` + cType + `[\s*]*\w+\s*\(.*\)\s*\{?\s*$`, "this is Starlark, not C: a function is `def name(args):`, and no main is needed"},
	{"", `^\s*` + cType + `[\s*]+\w|^\s*\w+\s*\*+\s*\w+\s*=[^=]`, "this is Starlark, not C: variables have no types, so write `p = malloc(8)`"},
	{"", `\bsizeof\b`, "there is no sizeof: write the number of bytes (a word is 4, or 8 with --bits 64)"},
	{"", `\(\s*` + cType + `[\s*]*\)\s*\w`, "there are no casts: every pointer points to bytes"},
	{"", `\w->\w|^\s*\*\w`, "use read_word(p + offset) and write_word(p + offset, value) to go through a pointer"},
	{"pointer", `\w\[`, "a pointer has no items: use read(p + i, 1) and write(p + i, data)"},
	{"pointer", `%`, "for a pointer, use %s, hex(p) or p.addr"},
	{"", `^\s*for\s*\(.*;`, "a counting loop is `for i in range(n):`"},
	{"", `[{}]\s*$`, "a block starts with a colon and is indented; it has no braces"},
	{"", `\+\+|--\s*(;|$)`, "write `i += 1`"},
	{"", `&&|\|\||![\w(]`, "write `and`, `or` and `not`"},
	{"printf", ``, "use print, as in print(\"%d bytes\" % n)"},
	{"", `\s//\s*[A-Za-z]`, "a comment starts with #; // divides"},
	{"", `\d\s*\*\*\s*\d`, "there is no power operator: write 1 << n, or the number"},
	{"", `\bf["']`, "there are no f-strings: write \"%d bytes\" % n"},
	{"got '='", `=[^=]+=[^=]`, "assign one variable at a time, or write `a, b = 1, 2`"},
	{"non-ASCII", ``, `for raw bytes write b"\xff" or [255]`},
	{"assert", ``, "use expect(condition, message)"},
	{"got indent", ``, "this line is indented, but no line before it ends with a colon"},
	{"unexpected input character", `[\x{a0}\x{2018}-\x{201f}]`, "the line has typographic quotes or spaces, as from a document; type them again"},
}

var stringsAndComments = regexp.MustCompile(`"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|#.*`)

func hintFor(line, cause string) string {
	code := stringsAndComments.ReplaceAllString(line, `""`)
	for _, h := range hints {
		if strings.Contains(cause, h.cause) && regexp.MustCompile(h.line).MatchString(code) {
			return h.advice
		}
	}
	return ""
}
