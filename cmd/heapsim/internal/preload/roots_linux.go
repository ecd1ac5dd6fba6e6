package preload

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unsafe"
)

// Inspect is for a process that is at its [Exit]. It stops the other threads,
// and calls visit with the roots: each word of the registers, the stacks and
// all other memory outside the arena that points into the arena.
func (p *Process) Inspect(visit func(roots []uint64)) error {
	// The first thread may be gone, and its folder with it.
	folder := fmt.Sprintf("/proc/%d/task/%d/", p.PID, p.exit.thread)
	regions, err := readRegions(folder)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(regions, func(r region) bool { return r.start == p.Base && strings.Contains(r.name, arenaName) }) {
		return errors.New("it has a namespace of its own for process IDs")
	}
	memory, err := os.Open(folder + "mem")
	if err != nil {
		return err
	}
	defer memory.Close()

	// Threads are traced by one thread of ours. It stays locked and so ends with
	// the goroutine, which frees any that could not be resumed.
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		threads := stopThreads(p.PID, p.exit.thread)
		defer resumeThreads(threads)

		roots, stacks := slices.Clone(p.exit.registers), []uint64{p.exit.stack}
		for _, t := range threads {
			roots, stacks = append(roots, t.registers...), append(stacks, t.stack)
		}
		roots = append(roots, stacks...) // a stack may be a block itself
		if now, err := readRegions(folder); err == nil {
			regions = now
		}
		scanner := scanner{memory: memory, base: p.Base, size: uint64(len(p.Arena)), found: roots}
		scanner.pagemap, _ = os.Open(folder + "pagemap") // without it, every page is read
		defer scanner.pagemap.Close()
		for _, r := range p.inUse(regions, stacks) {
			scanner.scan(r)
		}
		visit(slices.DeleteFunc(scanner.found, func(word uint64) bool { return word-scanner.base >= scanner.size }))
	}()
	<-done
	return nil
}

// A region is a line of /proc/PID/maps.
type region struct {
	start, end uint64
	mode, name string
}

func readRegions(folder string) (regions []region, err error) {
	text, err := os.ReadFile(folder + "maps")
	for line := range strings.Lines(string(text)) {
		fields := append(strings.Fields(line), "")
		start, end, _ := strings.Cut(fields[0], "-")
		r := region{mode: fields[1], name: fields[5]}
		r.start, _ = strconv.ParseUint(start, 16, 64)
		r.end, _ = strconv.ParseUint(end, 16, 64)
		regions = append(regions, r)
	}
	return regions, err
}

// noteReleased finds the mappings that a copy of the process no longer has,
// after the C library's cleanup. They are the stacks of threads that have
// ended, which are kept for reuse and are full of stale pointers.
func (p *Process) noteReleased(copyPID int) {
	if p.Arena == nil {
		return
	}
	ours, _ := readRegions(fmt.Sprintf("/proc/%d/", p.PID))
	left, _ := readRegions(fmt.Sprintf("/proc/%d/", copyPID))
	p.exit.released = map[uint64]bool{}
	for i, r := range ours {
		overlaps := func(other region) bool { return other.start <= r.start && r.start < other.end }
		if len(left) > 0 && isStack(ours, i) && !slices.ContainsFunc(left, overlaps) {
			p.exit.released[r.start] = true
		}
	}
}

// isStack reports whether a region is the first thread's stack, or lies just
// above a guard as those of other threads do.
func isStack(regions []region, i int) bool {
	r := regions[i]
	return r.name == "[stack]" || r.name == "" && i > 0 && regions[i-1].end == r.start && regions[i-1].mode == "---p" && regions[i-1].name == ""
}

// inUse returns the parts of the regions in which the program may keep pointers.
func (p *Process) inUse(regions []region, stacks []uint64) (used []region) {
	for i, r := range regions {
		anonymous := r.name == "" || r.name == "/dev/zero" || strings.HasPrefix(r.name, "[anon")
		ours := strings.HasPrefix(r.name, "/memfd:heapsim-") || r.start == p.sizeTable
		if ours || r.mode[0] != 'r' || !anonymous && r.mode[1:] != "w-p" && r.mode[1:] != "wxp" {
			continue
		}
		lowest := r.end
		for _, stack := range stacks {
			if r.start <= stack && stack < lowest {
				lowest = stack
			}
		}
		if lowest < r.end && isStack(regions, i) {
			r.start = lowest &^ 7
		} else if p.exit.released[r.start] {
			continue
		}
		used = append(used, r)
	}
	return used
}

// A scanner collects the words of a process that point into its arena.
type scanner struct {
	memory, pagemap *os.File
	base, size      uint64
	found           []uint64
	buffer          [64 << 10]byte
}

// scan passes over the pages that were never touched, since a program may
// reserve far more than it uses.
func (s *scanner) scan(r region) {
	const present, swapped = 1 << 63, 1 << 62
	page := uint64(os.Getpagesize())
	entries := make([]byte, 8*4096)
	for at := r.start; at < r.end; {
		first := at / page
		n, _ := s.pagemap.ReadAt(entries[:min(uint64(len(entries)), (r.end/page-first)*8)], int64(first*8))
		if n == 0 || r.mode[3] == 's' {
			s.read(at, r.end)
			return
		}
		touched := func(at uint64) bool {
			return binary.NativeEndian.Uint64(entries[(at/page-first)*8:])&(present|swapped) != 0
		}
		for end := (first + uint64(n/8)) * page; at < end; {
			from, wanted := at, touched(at)
			for at < end && touched(at) == wanted {
				at = at/page*page + page
			}
			if wanted {
				s.read(from, at)
			}
		}
	}
}

func (s *scanner) read(from, to uint64) {
	for from < to {
		n, _ := s.memory.ReadAt(s.buffer[:min(to-from, uint64(len(s.buffer)))], int64(from))
		// The buffer follows words in its struct, so it is aligned.
		for _, word := range unsafe.Slice((*uintptr)(unsafe.Pointer(&s.buffer)), uintptr(n)/unsafe.Sizeof(uintptr(0))) {
			if uint64(word)-s.base < s.size {
				s.found = append(s.found, uint64(word))
			}
		}
		if from += uint64(n); n == 0 {
			from = (from | uint64(os.Getpagesize()-1)) + 1
		}
	}
}
