package script

import (
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
)

// Function is one of the functions that scripts can call.
type Function struct {
	Name string
	// Params are the names of the parameters. An optional one ends in "?", and
	// "**" takes any keywords.
	Params []string
	Help   string
	run    func(*invocation) starlark.Value
}

// Functions lists what scripts can call, besides Starlark's own builtins.
func Functions() []Function {
	params := func(names ...string) []string { return names }
	return []Function{
		{"heap", params("**"), "choose settings, as the flags do, before the first call", chooseSettings},

		{"malloc", params("size"), "allocate; NULL on failure", sized(machine.Malloc)},
		{"calloc", params("count", "size"), "allocate zeroed bytes", calloc},
		{"realloc", params("p", "size"), "resize a block, which may move", realloc},
		{"free", params("p"), "release a block", free},
		{"memalign", params("alignment", "size"), "allocate at a multiple of alignment", memalign},
		{"aligned_alloc", params("alignment", "size"), "memalign, but NULL unless alignment is a power of two", alignedAlloc},
		{"posix_memalign", params("alignment", "size"), "aligned_alloc, for an alignment of a word or more", posixMemalign},
		{"valloc", params("size"), "allocate at the start of a page", sized(machine.Valloc)},
		{"pvalloc", params("size"), "allocate whole pages", sized(machine.Pvalloc)},
		{"strdup", params("text"), "allocate a copy of a string, with its NUL", strdup},
		{"independent_calloc", params("count", "size"), "a list of adjacent zeroed blocks, or None", independentCalloc},
		{"independent_comalloc", params("sizes"), "a list of adjacent blocks, or None", independentComalloc},

		{"malloc_usable_size", params("p"), "the bytes that a block may use", usableSize},
		{"malloc_trim", params("pad?"), "give free memory back; 1 if there was any", trim},
		{"mallopt", params("param", "value"), "change a threshold or the granularity; 1 if accepted", mallopt},
		{"malloc_footprint", nil, "the bytes held from the system", footprint},
		{"malloc_max_footprint", nil, "the largest footprint so far", maxFootprint},
		{"mallinfo", nil, "C's struct mallinfo", mallinfo},
		{"sbrk", params("size"), "move the break behind the allocator's back", sized(machine.Sbrk)},

		{"read", params("p", "size"), "the bytes at p", reader(machine.Read)},
		{"write", params("p", "data"), "store a string (no NUL), bytes or a list of bytes", writer(machine.Write)},
		{"read_word", params("p"), "the word at p, as an integer", readWord},
		{"read_ptr", params("p"), "the word at p, as a pointer", readPtr},
		{"write_word", params("p", "value"), "store an integer or a pointer", writeWord},
		{"memset", params("p", "byte", "size"), "store size copies of a byte", memset},
		{"memcpy", params("p", "source", "size"), "copy from a pointer, a string or bytes", memcpy},
		{"strcpy", params("p", "text"), "copy a string, with its NUL", strcpy},
		{"strlen", params("p"), "the bytes before the next NUL", strlen},
		{"peek", params("p", "size"), "read, unchecked", reader(machine.Peek)},
		{"poke", params("p", "data"), "write, unchecked", writer(machine.Poke)},

		{"dump", nil, "draw the heap in address order", dump},
		{"bins", nil, "draw the bins, or the textbook's free lists", drawBins},
		{"hexdump", params("p", "size?"), "show words, each with its role", hexdump},
		{"whatis", params("p"), "say what an address is", whatis},
		{"explain", params("level?"), "narrate calls: 0 not, 1 decisions, 2 each word too", setExplain},
		{"stats", nil, "the statistics so far", stats},
		{"mark", nil, "a checkpoint, for leaks(since)", mark},
		{"leaks", params("since?"), "the live blocks, or those made since a mark", leaks},
		{"check", nil, "verify guards and heap; True if nothing new is wrong", check},
		{"expect", params("condition", "message?"), "fail the run, and go on, unless condition holds", expect},

		{"hex", params("value"), "an integer or a pointer in hexadecimal", hex},
		{"sum", params("numbers"), "the total of some integers", sum},
	}
}

func (in *Interpreter) predeclared() starlark.StringDict {
	shared := starlark.StringDict{
		"NULL":   &pointer{in: in},
		"struct": starlark.NewBuiltin("struct", starlarkstruct.Make),
	}
	for param, name := range machine.ParamNames {
		shared[name] = starlark.MakeInt(int(param))
	}
	for _, function := range Functions() {
		shared[function.Name] = &builtin{Builtin: starlark.NewBuiltin(function.Name, nil), function: &function, in: in}
	}
	in.addCheckedBuiltins(shared)
	return shared
}
