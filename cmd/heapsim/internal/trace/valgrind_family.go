package trace

import (
	"cmp"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// family follows one of the processes in a valgrind log.
//
// The log does not show forks. Every later process is taken for a child of the
// first, forked just before its own first line. The real fork may have been
// earlier, and what the parent did since then shows in two ways. The child
// frees a block that the parent has freed, which is no mistake; or it is given
// an address that seems to be live, and so cannot have been inherited.
type family struct {
	reader  *Reader
	members map[int]*member
	latest  *member // saves a lookup for most lines
	current *member // whose calls are being passed on
}

type member struct {
	pid        int
	index      int      // in Reader.processes
	start, end uint64   // of its latest block
	left       *summary // valgrind's own count at its exit
}

type summary struct{ blocks, bytes uint64 }

// distance says how far an address is from where valgrind would put the
// process's next block, past the red zones, if it had no hole to reuse.
func (m *member) distance(address uint64) uint64 {
	const redZones, alignment = 64, 16
	next := (m.end + redZones + alignment - 1) &^ (alignment - 1)
	return max(address, next) - min(address, next)
}

// member returns the process with a PID, which it may be meeting for the first time.
func (f *family) member(pid int) *member {
	if f.latest == nil || f.latest.pid != pid {
		if f.latest = f.members[pid]; f.latest == nil {
			f.latest = f.join(pid)
		}
	}
	return f.latest
}

func (f *family) join(pid int) *member {
	r := f.reader
	m := &member{pid: pid, index: len(r.processes)}
	f.members[pid] = m
	process := Process{PID: pid, Followed: pid == r.options.PID}
	if m.index == 0 {
		process.Followed = process.Followed || r.options.PID == 0
		f.current = m
	} else {
		process.Parent, process.Command = r.processes[0].PID, r.processes[0].Command
		if process.Followed {
			m.end, f.current = f.current.end, m
			r.push(Fork).PID = pid
			for n := range r.blocks.list {
				r.blocks.list[n].inherited = true
			}
		}
	}
	r.processes = append(r.processes, process)
	return m
}

// started handles valgrind's banner, which it prints for each new program.
func (f *family) started(m *member, command string) {
	r := f.reader
	r.processes[m.index].Command = words.Printable(command)
	if m == f.current && len(r.blocks.list) > 1 {
		r.push(Exec).PID = m.pid
		r.blocks.reset()
	}
}

// complete passes on a call that has returned, if its process is being followed.
func (f *family) complete(by *member, call *Call, result uint64) {
	r := f.reader
	r.processes[by.index].Calls++
	if result != 0 {
		by.start, by.end = result, result+call.Bytes()
	}
	if by != f.current {
		return
	}
	if by.index > 0 && result != 0 && result != call.Address {
		if block := r.blocks.list[r.blocks.byName.get(result)]; block.live && block.inherited {
			f.disown(result)
		}
	}
	c := r.push(call.Op)
	*c = *call
	c.PID = by.pid
	r.blocks.resolve(c, result)
}

// disown frees a block that the followed child turns out not to have inherited.
func (f *family) disown(address uint64) {
	c := f.reader.push(Free)
	c.Address, c.PID = address, f.current.pid
	f.reader.blocks.resolve(c, 0)
}

// disownExcess uses valgrind's count to find the blocks that the parent
// allocated after the fork. They tend to be the highest. If dropping some of
// those gives the count exactly, they are dropped.
func (f *family) disownExcess(counted, left summary) bool {
	inherited := slices.DeleteFunc(slices.Clone(f.reader.blocks.list), func(s slot) bool { return !s.live || !s.inherited })
	if counted.blocks < left.blocks || counted.blocks-left.blocks > uint64(len(inherited)) {
		return false
	}
	slices.SortFunc(inherited, func(a, b slot) int { return cmp.Compare(b.name, a.name) })
	excess := inherited[:counted.blocks-left.blocks]
	for _, block := range excess {
		counted.bytes -= block.size
	}
	if counted.bytes != left.bytes {
		return false
	}
	for _, block := range excess {
		f.disown(block.name)
	}
	return true
}

// checkSummary says so if the calls do not add up to valgrind's own figures.
func (f *family) checkSummary() {
	var counted summary
	counted.blocks, counted.bytes = f.reader.blocks.census()
	left := f.current.left
	if left == nil && f.reader.processes[f.current.index].Command != "" {
		f.reader.note("valgrind did not sum up process %d: it was killed or ran another program, or the log is cut short", f.current.pid)
	}
	if left == nil || *left == counted || f.disownExcess(counted, *left) {
		return
	}
	cause := "the log does not show the size of every block for certain"
	if f.current.index > 0 {
		cause = "the log does not show when this process was forked"
	}
	f.reader.note("valgrind counts %d bytes in %d blocks at exit, but the calls leave %d in %d: %s",
		left.bytes, left.blocks, counted.bytes, counted.blocks, cause)
}
