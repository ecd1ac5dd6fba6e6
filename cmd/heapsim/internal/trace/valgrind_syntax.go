package trace

import (
	"bytes"
	"fmt"
	"math"
	"math/bits"
)

// cutPrefix reads "--PID--" or "==PID==" from the start of text, with or
// without a time stamp before the PID. The PID is 0 if there is no prefix.
func cutPrefix(text []byte) (pid int, rest []byte) {
	if len(text) < len("--1--") || text[0] != '-' && text[0] != '=' || text[1] != text[0] {
		return 0, text
	}
	rest = text[2:]
	value, length := scanNumber(rest)
	if length > 0 && length < len(rest) && rest[length] == ':' {
		rest = trimLeft(bytes.TrimLeft(rest, "0123456789:."))
		value, length = scanNumber(rest)
	}
	rest = rest[length:]
	if value == 0 || value > math.MaxInt32 || len(rest) < 2 || rest[0] != text[0] || rest[1] != text[0] {
		return 0, text
	}
	return int(value), trimLeft(rest[2:])
}

// skipToPrefix drops text that is not valgrind's, up to the next prefix.
func skipToPrefix(text []byte) []byte {
	for ; len(text) > 0; text = text[1:] {
		if pid, _ := cutPrefix(text); pid != 0 {
			break
		}
	}
	return text
}

// opNamed returns the call that valgrind logs under a name, or 0.
func opNamed(name []byte) Op {
	switch string(name) {
	case "malloc", "__builtin_new", "__builtin_vec_new", "builtin_new":
		return Malloc
	case "free", "cfree", "free_sized", "free_aligned_sized", "__builtin_delete", "__builtin_vec_delete":
		return Free
	case "calloc":
		return Calloc
	case "realloc", "reallocf", "reallocarray":
		return Realloc
	case "memalign", "posix_memalign", "aligned_alloc":
		return Memalign
	}
	switch string(name[:min(len(name), 4)]) {
	case "_Znw", "_Zna": // operator new and new[]
		if bytes.Contains(name, []byte("align_val_t")) {
			return Memalign
		}
		return Malloc
	case "_Zdl", "_Zda": // operator delete and delete[]
		return Free
	}
	return 0
}

func familyNamed(name []byte) Family {
	switch string(name[:min(len(name), 4)]) {
	case "_Znw", "_Zdl":
		return New
	case "_Zna", "_Zda":
		return NewArray
	}
	return 0
}

// cutCall reads "NAME(ARGUMENTS)" into c. It leaves c.Op 0 if text does not
// start with a call to the allocator, and sets c.Failed if the arguments are
// such that valgrind refuses them without writing a result.
func cutCall(text []byte, c *Call) (rest []byte, err error) {
	open := bytes.IndexByte(text[:min(len(text), 64)], '(')
	if open < 0 || bytes.HasPrefix(text[open:], []byte("()")) { // as in "realloc() with size 0"
		return text, nil
	}
	name := text[:open]
	if c.Op = opNamed(name); c.Op == 0 {
		return text, nil
	}

	c.Family = familyNamed(name)

	var args [3]uint64
	count := 0
	for rest = text[open:]; len(rest) > 0 && (count == 0 || rest[0] == ',') && count < len(args); count++ {
		rest = trimLeft(rest[1:])
		for len(rest) > 0 && ('a' <= rest[0] && rest[0] <= 'z' || isSpace(rest[0])) {
			rest = rest[1:] // a label, such as "al "
		}
		var length int
		if args[count], length = scanNumber(rest); length == 0 {
			return nil, badArguments(name)
		}
		rest = rest[length:]
	}
	if len(rest) == 0 || rest[0] != ')' || count < 2 && c.Op != Malloc && c.Op != Free {
		return nil, badArguments(name)
	}

	switch {
	case c.Op == Malloc:
		c.Size = args[0]
	case c.Op == Free:
		c.Address = args[0]
	case c.Op == Calloc:
		c.Count, c.Size = args[0], args[1]
		c.Failed = overflows(c.Count, c.Size)
	case c.Op == Realloc && count == 3:
		c.Address, c.Size = args[0], args[1]*args[2]
		if c.Failed = overflows(args[1], args[2]); c.Failed {
			c.Size = math.MaxUint64
		}
	case c.Op == Realloc:
		c.Address, c.Size = args[0], args[1]
	case name[0] == '_': // operator new
		c.Size, c.Align = args[0], args[1]
	default:
		c.Align, c.Size = args[count-2], args[count-1]
	}
	return trimLeft(rest[1:]), nil
}

func badArguments(name []byte) error {
	return fmt.Errorf("cannot read the arguments of %s", quote(name))
}

func overflows(a, b uint64) bool {
	high, _ := bits.Mul64(a, b)
	return high != 0
}
