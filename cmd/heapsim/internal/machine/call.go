package machine

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// Op is a kind of call. The comments name the fields of [Call] that each uses.
// Every read and write also has its length in Size.
type Op uint8

// The kinds of call.
const (
	Malloc              Op = iota // Size
	Calloc                        // Count, Size
	Realloc                       // Ptr, Size
	Memalign                      // Align, Size
	Valloc                        // Size
	Pvalloc                       // Size
	Strdup                        // Data, without the NUL
	IndependentCalloc             // Count, Size
	IndependentComalloc           // Sizes
	Free                          // Ptr
	Trim                          // Size
	Sbrk                          // Size
	Mallopt                       // Param, Value
	UsableSize                    // Ptr
	Check                         //
	Read                          // Ptr, Size
	ReadPtr                       // Ptr
	Peek                          // Ptr, Size
	Write                         // Ptr, Data
	WritePtr                      // Ptr, From
	Memset                        // Ptr, Value, Size
	Memcpy                        // Ptr, From, Size
	Poke                          // Ptr, Data
)

// Allocates reports whether the call asks for memory.
func (op Op) Allocates() bool { return op < Free }

// Stores reports whether the call writes the program's own bytes: Size of them, at Ptr.
func (op Op) Stores() bool { return op >= Write }

func (op Op) String() string {
	return [...]string{
		"malloc", "calloc", "realloc", "memalign", "valloc", "pvalloc", "strdup", "independent_calloc",
		"independent_comalloc", "free", "malloc_trim", "sbrk", "mallopt", "malloc_usable_size", "check",
		"read", "read_ptr", "peek", "write", "write_word", "memset", "memcpy", "poke",
	}[op]
}

// Call is one thing that a program does with its heap.
type Call struct {
	Op                 Op
	Family             tracker.Type // of Malloc, Memalign and Free: tracker.OperatorNew or OperatorNewArray for C++'s operators
	Site               tracker.SiteID
	Ptr, From          tracker.Ptr
	Size, Count, Align uint64
	Sizes              []uint64
	Data               []byte
	Param              heap.Param
	Value              int64

	// The rest only serves to show the call as the program wrote it.
	Line    int    // in the script or the trace
	Func    string // its name, if that is not the Op's: strcpy is a Write
	Target  string // the variable that gets the result
	PtrName string // the expression that gave Ptr
}

// Result is what a call returned.
type Result struct {
	Ptr    tracker.Ptr
	Ptrs   []tracker.Ptr // of the independent calls
	Data   []byte        // what was read
	Number uint64        // a usable size, a count of new findings, or 1 for success
	Err    error         // why it failed, or the mistake that it was
}

// String returns the call in C's manner, such as "d = malloc(20)".
func (c *Call) String() string {
	text := cmp.Or(c.Func, c.Op.String()) + "(" + c.arguments() + ")"
	if c.Target == "" {
		return text
	}
	return c.Target + " = " + text
}

func (c *Call) arguments() string {
	p := cmp.Or(c.PtrName, Address(c.Ptr))
	switch c.Op {
	case Malloc, Valloc, Pvalloc, Trim, Sbrk:
		return fmt.Sprint(c.Size)
	case Calloc, IndependentCalloc:
		return fmt.Sprintf("%d, %d", c.Count, c.Size)
	case Memalign:
		return fmt.Sprintf("%d, %d", c.Align, c.Size)
	case Realloc, Read, Peek:
		return fmt.Sprintf("%s, %d", p, c.Size)
	case Strdup:
		return quoted(c.Data)
	case IndependentComalloc:
		if shown := 8; len(c.Sizes) > shown {
			return fmt.Sprintf("%d sizes", len(c.Sizes))
		}
		return strings.ReplaceAll(fmt.Sprint(c.Sizes), " ", ", ")
	case Mallopt:
		return fmt.Sprintf("%s, %d", cmp.Or(ParamNames[c.Param], fmt.Sprint(c.Param)), c.Value)
	case Write, Poke:
		return p + ", " + quoted(c.Data)
	case WritePtr:
		return p + ", " + c.From.String()
	case Memset:
		return fmt.Sprintf("%s, %#x, %d", p, c.Value, c.Size)
	case Memcpy:
		return fmt.Sprintf("%s, %v, %d", p, c.From, c.Size)
	case Check:
		return ""
	}
	return p
}

// ParamNames are C's names for the settings of mallopt.
var ParamNames = map[heap.Param]string{
	heap.TrimThreshold: "M_TRIM_THRESHOLD",
	heap.Granularity:   "M_GRANULARITY",
	heap.MmapThreshold: "M_MMAP_THRESHOLD",
}

// Address returns p in hexadecimal, or "NULL".
func Address(p tracker.Ptr) string {
	if p.IsNull() {
		return "NULL"
	}
	return p.String()
}

func quoted(data []byte) string {
	if shown := 24; len(data) > shown {
		return fmt.Sprintf("%+q...", data[:shown])
	}
	return fmt.Sprintf("%+q", data)
}
