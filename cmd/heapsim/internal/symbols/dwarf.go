package symbols

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"path"
	"slices"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
)

// debugInfo is an object's DWARF, indexed by compilation unit.
type debugInfo struct {
	data  *dwarf.Data
	units spans[*unit]
}

// A unit is the code from one source file. It is read when first needed.
type unit struct {
	entry     *dwarf.Entry
	loaded    bool
	files     []*dwarf.LineFile
	lines     spans[position]
	functions spans[*scope]
}

type position struct {
	file *dwarf.LineFile
	line int
}

// A scope is the body of a function, or of a call that was inlined into one.
type scope struct {
	entry   dwarf.Offset // read again if it is wanted, as entries are large
	ranges  [][2]uint64
	inlined []*scope
}

// readDebugInfo reads only the sections that place an address. Those about
// variables and macros can be several times as large.
func readDebugInfo(file *elf.File) *debugInfo {
	read := func(name string) []byte { return contentOf(file, ".debug_"+name) }
	data, err := dwarf.New(read("abbrev"), nil, nil, read("info"), read("line"), nil, read("ranges"), read("str"))
	if err != nil {
		return nil
	}
	for _, name := range []string{"addr", "line_str", "str_offsets", "rnglists"} {
		if data.AddSection(".debug_"+name, read(name)) != nil {
			return nil
		}
	}
	d := &debugInfo{data: data}
	entries := data.Reader()
	for entry, _ := entries.Next(); entry != nil; entry, _ = entries.Next() {
		ranges, _ := data.Ranges(entry)
		u := &unit{entry: entry}
		for _, r := range ranges {
			d.units.add(r[0], r[1], u)
		}
		entries.SkipChildren()
	}
	d.units.sort()
	return d
}

// frames returns a copy of at for the function that holds address, and one
// for each call inlined there, with whatever the debug information adds.
func (d *debugInfo) frames(address uint64, at callstack.Frame) callstack.Stack {
	if d == nil {
		return callstack.Stack{at}
	}
	u, ok := d.units.find(address)
	if !ok {
		return callstack.Stack{at}
	}
	if !u.loaded {
		u.loaded = true
		u.readLines(d.data)
		u.readScopes(d.data)
	}

	// Going inwards, each inlined call tells where its caller stands. The line
	// table tells only of the innermost frame.
	var stack callstack.Stack
	if function, ok := u.functions.find(address); ok {
		// A static function of C++ has its namespace only in the symbol table.
		if name := d.name(function.entry); name != "" && !strings.HasSuffix(at.Function, "::"+name) {
			at.Function = name
		}
		for call := function.inlinedAt(address); call != nil; call = call.inlinedAt(address) {
			stack = append(stack, u.place(at, u.callSite(d.entryAt(call.entry))))
			at.Function = d.name(call.entry)
		}
	}
	innermost, _ := u.lines.find(address)
	stack = append(stack, u.place(at, innermost))
	slices.Reverse(stack)
	return stack
}

func (u *unit) readLines(data *dwarf.Data) {
	table, _ := data.LineReader(u.entry)
	if table == nil {
		return
	}
	var row, next dwarf.LineEntry
	for table.Next(&next) == nil {
		if !row.EndSequence && !next.EndSequence && next.File == row.File && next.Line == row.Line {
			continue
		}
		if !row.EndSequence {
			u.lines.add(row.Address, next.Address, position{row.File, row.Line})
		}
		row = next
	}
	u.lines = slices.Clone(u.lines) // without the room to grow
	u.lines.sort()
	u.files = table.Files()
}

func (u *unit) readScopes(data *dwarf.Data) {
	entries := data.Reader()
	entries.Seek(u.entry.Offset)
	open := []*scope{{}} // the scope in force at each level of the tree
	for entry, _ := entries.Next(); entry != nil; entry, _ = entries.Next() {
		current := open[len(open)-1]
		switch entry.Tag {
		case 0:
			open = open[:len(open)-1]
		case dwarf.TagSubprogram:
			current = newScope(data, entry)
			for _, r := range current.ranges {
				u.functions.add(r[0], r[1], current)
			}
		case dwarf.TagStructType, dwarf.TagClassType, dwarf.TagUnionType, dwarf.TagEnumerationType:
			// Types are most of a unit, and only one inside a function holds code.
			if current.entry == 0 && entry.Children {
				entries.SkipChildren()
				continue
			}
		case dwarf.TagInlinedSubroutine:
			call := newScope(data, entry)
			current.inlined = append(current.inlined, call)
			current = call
		}
		if entry.Children {
			open = append(open, current)
		}
		if len(open) <= 1 {
			break
		}
	}
	u.functions.sort()
}

func newScope(data *dwarf.Data, entry *dwarf.Entry) *scope {
	ranges, _ := data.Ranges(entry)
	return &scope{entry: entry.Offset, ranges: ranges}
}

func (s *scope) inlinedAt(address uint64) *scope {
	for _, call := range s.inlined {
		for _, r := range call.ranges {
			if r[0] <= address && address < r[1] {
				return call
			}
		}
	}
	return nil
}

func (u *unit) callSite(call *dwarf.Entry) position {
	file, ok := call.Val(dwarf.AttrCallFile).(int64)
	line, _ := call.Val(dwarf.AttrCallLine).(int64)
	if !ok || file < 0 || file >= int64(len(u.files)) {
		return position{}
	}
	return position{u.files[file], int(line)}
}

// place fills in a frame's file, which the compiler named from the folder in
// which it ran.
func (u *unit) place(f callstack.Frame, p position) callstack.Frame {
	if p.file != nil {
		f.File, f.Line = path.Clean(p.file.Name), p.line
		if folder, _ := u.entry.Val(dwarf.AttrCompDir).(string); path.IsAbs(folder) && !path.IsAbs(f.File) {
			f.File = path.Join(folder, f.File)
		}
	}
	return f
}

// name follows a function's entry back to its declaration, and prefers the
// linker's name, which alone includes the class and the namespace.
func (d *debugInfo) name(function dwarf.Offset) (name string) {
	const maxHops = 8 // a damaged file may have a cycle
	entry := d.entryAt(function)
	for hop := 0; entry != nil && hop < maxHops; hop++ {
		if symbol, ok := entry.Val(dwarf.AttrLinkageName).(string); ok {
			return readable(symbol)
		}
		if plain, ok := entry.Val(dwarf.AttrName).(string); ok {
			name = plain
		}
		origin, ok := cmp.Or(entry.Val(dwarf.AttrAbstractOrigin), entry.Val(dwarf.AttrSpecification)).(dwarf.Offset)
		if !ok {
			break
		}
		entry = d.entryAt(origin)
	}
	return name
}

func (d *debugInfo) entryAt(offset dwarf.Offset) *dwarf.Entry {
	entries := d.data.Reader()
	entries.Seek(offset)
	entry, _ := entries.Next()
	return entry
}
