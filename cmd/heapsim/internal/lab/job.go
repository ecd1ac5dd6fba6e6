package lab

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
	"unsafe"

	"github.com/dustin/go-humanize"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/shared"
)

// The constants and structs of this file are those of driver/job.h, which
// explains them.

const (
	returnsNothing = iota
	returnsBool
	returnsInt
)

const (
	inAllocator = iota + 1
	inChecker
)

const (
	modeCheck  = iota // check places and payloads
	modePlace         // check places only
	modeTime          // check nothing
	modeTwice         // check, start the allocator again, and check
	modeRecord        // check, and list the words that change
)

type verdict uint64

const (
	unfinished verdict = iota
	finished
	noRoom
	noRoomForChanges
	initFailed
	returnedNull
	misaligned
	outside
	overlap
	changed
	lost
	notZero
	rejected
	signalled
	overflowed
	exited
	asserted
	hung
)

type settings struct {
	Mode, CallCount, BlockCount                                               uint64
	Base, Limit, Align, HasSegment, SbrkTakesInt, InitReturns, CheckerReturns uint64
	SweepFrom, SweepEvery, CheckFrom, CheckEvery                              uint64
	Patience, Watch, WatchValue, Listen, Prefault                             uint64
}

type results struct {
	Round, At, Stage             uint64
	Verdict                      verdict
	Swept, Checked               uint64
	Damage                       struct{ Block, Offset, Expected, Found uint64 }
	Code, Address                uint64
	HeapSize, Refused, RefusedAt uint64
	Nanoseconds, Longest         uint64
	StackCount                   uint64
	Stacks                       [16][32]uint64
	Text                         [256]byte
}

type jobCall struct {
	Op, Block, Size, Count uint64
	placement
}

// A placement is what came of one call.
type placement struct{ Addr, HeapSize uint64 }

// A job is what the driver is to do.
type job struct {
	settings
	calls   []Call
	program string
}

// A run is a job that has been done. Its calls end with the one that stopped it.
type run struct {
	job
	results
	placed []placement // by call; the first is the allocator's start
	output []byte
	ending string // of the process, if the driver did not end it
	cost   time.Duration
}

// How long one call may take.
const (
	firstPatience = 5 * time.Second
	shortPatience = 200 * time.Millisecond // where a wrong guess does no harm, or the allocator is known to hang
)

// patienceAfter returns base, and time enough for the slowest call of a run.
func (r *run) patienceAfter(base time.Duration) uint64 {
	return uint64(base) + 3*min(r.Longest, uint64(time.Minute))
}

// sweeps is how often a job looks at every live payload.
const sweeps = 40

func (a *Allocator) newJob(calls []Call) job {
	flag := map[bool]uint64{true: 1}
	return job{calls: calls, program: a.path, settings: settings{
		Base: a.base, Limit: a.limitFor(calls), Align: a.align, HasSegment: flag[a.hasSegment], SbrkTakesInt: flag[a.sbrkTakesInt],
		InitReturns: a.result(a.name("init")), CheckerReturns: a.result(a.name("checkheap")), Patience: uint64(a.patience),
		SweepEvery: uint64(len(calls)/sweeps + 1),
	}}
}

// overlay sees shared memory as the driver does. This is safe: the memory is
// as large as the result, which has no pointers and is not kept past Close.
func overlay[T any](memory []byte, count int) (items []T, rest []byte) {
	size := int(unsafe.Sizeof(items[0])) * count
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[:size][0])), count), memory[size:]
}

// run does a job. If it cannot, it keeps the error, and until that is taken every
// job seems to finish with no calls. That ends any search for a mistake.
func (a *Allocator) run(j job) (r *run) {
	if a.err == nil {
		r, a.err = a.execute(j)
	}
	if a.err != nil {
		return &run{results: results{Verdict: finished}}
	}
	return r
}

func (a *Allocator) takeError() (err error) {
	err, a.err = cmp.Or(a.ctx.Err(), a.err), nil
	return err
}

func (a *Allocator) execute(j job) (*run, error) {
	type header struct {
		settings
		results
	}
	start := time.Now()
	memory, err := shared.New("heapsim-job", uint64(unsafe.Sizeof(header{}))+uint64(len(j.calls)+1)*uint64(unsafe.Sizeof(jobCall{})))
	if err != nil {
		return nil, err
	}
	defer memory.Close()
	headers, rest := overlay[header](memory.Bytes, 1)
	calls, _ := overlay[jobCall](rest, len(j.calls)+1)
	j.CallCount, j.BlockCount = uint64(len(j.calls)), 0
	for i, c := range j.calls {
		calls[i+1] = jobCall{Op: uint64(c.Op), Block: uint64(c.Block), Size: c.Size, Count: c.Count}
		j.BlockCount = max(j.BlockCount, uint64(c.Block))
	}
	headers[0].settings = j.settings

	r := &run{job: j, cost: time.Since(start)}
	output, err := os.Create(filepath.Join(a.folder, "output"))
	if err != nil {
		return nil, err
	}
	defer output.Close()
	command := exec.CommandContext(a.ctx, j.program)
	command.ExtraFiles = []*os.File{memory.File, output}
	if err := command.Run(); a.ctx.Err() != nil || command.ProcessState == nil {
		return nil, cmp.Or(a.ctx.Err(), err)
	}
	r.results, r.ending = headers[0].results, command.ProcessState.String()
	r.cost += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	switch {
	case r.Verdict == noRoom:
		return nil, fmt.Errorf("there is no room for a heap of %s; choose a smaller --limit", humanize.IBytes(j.Limit))
	case r.Verdict == unfinished && r.Stage == 0 && r.At == 0:
		return nil, fmt.Errorf("%s: the program ended before its first call (%s)", a.file, r.ending)
	}
	// A wild write may have reached even these.
	r.At, r.Damage.Block = min(r.At, j.CallCount), min(r.Damage.Block, j.BlockCount)
	r.calls, r.placed = slices.Clip(j.calls[:r.At]), make([]placement, r.At+1)
	for i := range r.placed {
		r.placed[i] = calls[i].placement
	}
	r.output, err = os.ReadFile(output.Name())
	return r, err
}

// call returns a call by its number. The allocator's start is the zero Call.
func (r *run) call(number int) Call {
	if number == 0 {
		return Call{}
	}
	return r.calls[number-1]
}

func (r *run) last() Call { return r.call(len(r.calls)) }
