package lab

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
)

const canRun32 = runtime.GOARCH == "amd64" || runtime.GOARCH == "386"

// chooseProgram builds for the word size that the file was written for. A
// classic handout is for 32 bits, but many courses use it with 64. If nothing
// says which, the 32-bit build is taken where it does clearly better.
func (a *Allocator) chooseProgram() (err error) {
	if a.options.Bits == 32 && (!canRun32 || a.base == highBase) {
		return fmt.Errorf("%s: --bits 32 needs an x86 processor, and a heap below 4 GiB", a.file)
	}
	if bits := cmp.Or(a.options.Bits, a.wordBits); bits != 0 {
		a.program, err = a.build(bits)
		return err
	}
	wide, err := a.build(64)
	wideFailures, wideCalls := a.try(wide)
	if wideFailures > 0 {
		narrow, narrowErr := a.build(32)
		if err == nil && narrowErr != nil {
			a.note("it does not build with -m32, so it has 8-byte pointers; if it was written for the classic lab's 4, --bits 32 shows what is missing")
		}
		if failures, calls := a.try(narrow); failures < wideFailures || failures == wideFailures && calls > 2*wideCalls+len(BuiltInTraces()) {
			a.program = narrow
			a.note("it is built with -m32, as in the classic lab, since it fails with 8-byte pointers; --bits 64 shows how")
			return nil
		}
	}
	a.program = wide
	return err
}

// try counts the built-in traces that a program fails, and the calls that it gets right.
func (a *Allocator) try(p *program) (failures, calls int) {
	const unusable = math.MaxInt
	if a.program = p; p == nil {
		return unusable, 0
	}
	for _, t := range BuiltInTraces() {
		j := a.newJob(a.adapt(t.Calls))
		j.Patience = uint64(shortPatience)
		r := a.run(j)
		if a.takeError() != nil {
			return unusable, 0
		}
		if calls += int(r.At); r.Verdict != finished {
			failures++
		}
	}
	return failures, calls
}
