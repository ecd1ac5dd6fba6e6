package lab

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A source is the student's file, and what can be told of its handout.
type source struct {
	file    string
	course  string
	flags   []string          // for the compiler
	returns map[string]string // the type of each entry point that it defines
	helpers []string          // C files beside it whose headers it includes

	hasSegment   bool // it is given all its memory at the start, as in CS107
	isClassic    bool // it is of the first CS:APP lab, whose driver never passes NULL or 0
	sbrkTakesInt bool
	wordBits     int // 0 if nothing says
	base         uint64
	align        uint64
	courseLimit  uint64 // 0 if nothing says
}

const (
	// lowBase lets a pointer be kept in an int.
	lowBase = 0x1000_0000
	// highBase is where some handouts put the heap, and their students rely on it.
	highBase = 0x8_0000_0000
)

var (
	definition = regexp.MustCompile(`(?m)(?:^|[;}])([\w\s*]*?[\s*])` +
		`(mm_(?:init|malloc|calloc|realloc|free|checkheap)|my(?:init|malloc|realloc|free)|validate_heap|malloc)\s*(\([^(){};]*\))\s*\{`)
	comment       = regexp.MustCompile(`(?s)/\*.*?\*/|//[^\n]*`)
	quotedInclude = regexp.MustCompile(`#\s*include\s*"([^"]+)\.h"`)
	ownBool       = regexp.MustCompile(`\btypedef\b[^;]*\bbool\s*;|\benum\b[^;{(]*\{[^}]*\b(true|false)\b`)
	ownIntegers   = regexp.MustCompile(`\btypedef\b[^;]*\bu?int(8|16|32|64|ptr)_t\s*;`)
	ownTeam       = regexp.MustCompile(`\}\s*team_t\s*;`)
	team          = regexp.MustCompile(`\bteam_t\s+team\b`)
	wideSbrk      = regexp.MustCompile(`_sbrk\s*\(\s*(intptr_t|s?size_t|ptrdiff_t|u?int64_t|(unsigned\s+)?long)\b[\w\s]*\)`)
	makes32       = regexp.MustCompile(`(?m)^[^#\n]*-m32\b`)
	highLiteral   = regexp.MustCompile(`(?i)\b0x0*800000000[ul]*\b`)
	storageClass  = regexp.MustCompile(`\b(extern|inline)\b`)
)

// readSource looks at the file as the compiler will see it, and writes the
// declarations that its missing header would have had.
func readSource(ctx context.Context, file, folder string, options Options) (*source, error) {
	written, err := readCode(file)
	if err != nil {
		return nil, err
	}
	config, _ := readCode(filepath.Join(filepath.Dir(file), "config.h"))
	s := &source{file: file, base: lowBase, returns: map[string]string{}}
	s.align = cmp.Or(options.Align, max(8, defined(config, "ALIGNMENT")))
	s.courseLimit = defined(config, "MAX_HEAP|MAX_DENSE_HEAP|MAX_HEAP_SIZE")
	headers := filepath.Join(folder, "handout")
	s.flags = []string{
		"-DDRIVER", fmt.Sprint("-DHEAPSIM_ALIGNMENT=", s.align), "-Dmain=heapsim_unused_main",
		"-Dinline=", // without static, C99 would leave such a function undefined
		"-idirafter", filepath.Dir(file), "-idirafter", headers,
	}
	if ownTeam.MatchString(written) {
		s.flags = append(s.flags, "-DHEAPSIM_OWN_TEAM")
	}

	if err := writeHeaders(headers, written); err != nil {
		return nil, err
	}
	seen, err := s.preprocess(ctx, folder)
	if err == nil && isNamedMalloc(seen) {
		s.flags = append(s.flags, "-Dmalloc=mm_malloc", "-Dcalloc=mm_calloc", "-Drealloc=mm_realloc", "-Dfree=mm_free")
		seen, err = s.preprocess(ctx, folder)
	}
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(headers, "declarations.h"), []byte(s.declare(seen, written)), 0o600); err != nil {
		return nil, err
	}
	s.recognize(written, seen)
	return s, nil
}

// largestSource is many times any allocator.
const largestSource = 4 << 20

// readCode returns a C file without its comments.
func readCode(file string) (string, error) {
	info, err := os.Stat(file)
	if err != nil {
		return "", fmt.Errorf("%s: %w", file, cmp.Or(errors.Unwrap(err), err))
	} else if !info.Mode().IsRegular() || info.Size() > largestSource {
		return "", fmt.Errorf("%s: not an allocator's source, which is a plain file of at most 4 MiB", file)
	}
	text, err := os.ReadFile(file)
	return comment.ReplaceAllString(string(text), " "), err
}

var integerSuffix = regexp.MustCompile(`(?i)(\d)[ul]+\b`)

// defined returns the value of a macro that is plain arithmetic, or 0.
func defined(code, names string) uint64 {
	match := regexp.MustCompile(`#\s*define\s+(?:` + names + `)[ \t]+(.*)`).FindStringSubmatch(code)
	if match == nil {
		return 0
	}
	result, err := types.Eval(token.NewFileSet(), nil, token.NoPos, integerSuffix.ReplaceAllString(match[1], "$1"))
	if err != nil || result.Value == nil || result.Value.Kind() != constant.Int {
		return 0
	}
	value, _ := constant.Uint64Val(result.Value)
	return value
}

// isNamedMalloc reports whether the file has the C library's names, and leaves
// it to its header to change them.
func isNamedMalloc(code string) bool {
	var names []string
	for _, match := range definition.FindAllStringSubmatch(code, -1) {
		names = append(names, match[2])
	}
	return slices.Contains(names, "malloc") && !slices.Contains(names, "mm_malloc") && !slices.Contains(names, "mymalloc")
}

func (s *source) recognize(written, seen string) {
	s.course = "CS:APP"
	if _, s.hasSegment = s.returns["myinit"]; s.hasSegment {
		s.course = "CS107"
	}
	s.isClassic = !s.hasSegment && s.result("mm_init") != returnsBool && !strings.Contains(written, "DRIVER")
	s.sbrkTakesInt = !wideSbrk.MatchString(seen)

	makefile, _ := os.ReadFile(filepath.Join(filepath.Dir(s.file), "Makefile"))
	switch {
	case highLiteral.MatchString(written) && !s.hasSegment:
		s.base, s.wordBits = highBase, 64
	case makes32.Match(makefile) && canRun32:
		s.wordBits = 32
	case bytes.Contains(makefile, []byte("mdriver")) || !team.MatchString(seen) || !canRun32:
		s.wordBits = 64
	}
	for _, match := range quotedInclude.FindAllStringSubmatch(written, -1) {
		helper := filepath.Join(filepath.Dir(s.file), match[1]+".c")
		if _, err := os.Stat(helper); err == nil && !slices.Contains([]string{"mm", "memlib", "segment", "allocator"}, match[1]) {
			s.helpers = append(s.helpers, helper)
		}
	}
}

// result returns how the driver is to read what a function returns.
func (s *source) result(function string) uint64 {
	switch s.returns[function] {
	case "void":
		return returnsNothing
	case "_Bool", "bool":
		return returnsBool
	}
	return returnsInt
}

// name returns the interface's name for malloc, init, checkheap and so on.
func (s *source) name(function string) string {
	switch {
	case !s.hasSegment:
		return "mm_" + function
	case function == "checkheap":
		return "validate_heap"
	}
	return "my" + function
}
