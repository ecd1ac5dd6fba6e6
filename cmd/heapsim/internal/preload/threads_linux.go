package preload

import (
	"debug/elf"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A thread is one that has been stopped.
type thread struct {
	id        int
	registers []uint64
	stack     uint64 // its lowest address in use, or 0 if unknown
}

// stackPointer is the place of that register among a thread's.
var stackPointer = map[string]int{"amd64": 19, "arm64": 31, "386": 15}

// stopThreads stops all threads of a process but one. Where tracing is not
// allowed they run on, and then their registers are missed.
func stopThreads(pid, except int) (threads []thread) {
	entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	for _, entry := range entries {
		if id, _ := strconv.Atoi(entry.Name()); id != except && unix.PtraceSeize(id) == nil {
			_ = unix.PtraceInterrupt(id) // it fails only for a thread that is gone
			threads = append(threads, thread{id: id})
		}
	}
	deadline := time.Now().Add(2 * time.Second)
	for i := range threads {
		for t := &threads[i]; !t.readRegisters() && !t.isDead(pid) && time.Now().Before(deadline); {
			time.Sleep(100 * time.Microsecond)
		}
	}
	return threads
}

// readRegisters fails until the thread has stopped.
func (t *thread) readRegisters() bool {
	general := t.registerSet(elf.NT_PRSTATUS)
	if general == nil {
		return false
	}
	// A copy of a struct may be passing through the vector registers.
	t.registers = slices.Concat(general, t.registerSet(elf.NT_FPREGSET))
	if i, known := stackPointer[runtime.GOARCH]; known {
		const redZone = 128 // below the stack pointer, which a leaf function may use
		t.stack = general[i] - redZone
	}
	return true
}

func (t *thread) registerSet(set elf.NType) (words []uint64) {
	var raw [128]uintptr
	vector := unix.Iovec{Base: (*byte)(unsafe.Pointer(&raw))}
	vector.SetLen(int(unsafe.Sizeof(raw)))
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GETREGSET, uintptr(t.id), uintptr(set), uintptr(unsafe.Pointer(&vector)), 0, 0); errno != 0 {
		return nil
	}
	for _, word := range raw {
		words = append(words, uint64(word))
	}
	return words
}

// isDead reports whether the thread ended before it could stop. It then has no executable.
func (t *thread) isDead(pid int) bool {
	_, err := os.Readlink(fmt.Sprintf("/proc/%d/task/%d/exe", pid, t.id))
	return err != nil
}

func resumeThreads(threads []thread) {
	for _, t := range threads {
		_ = unix.PtraceDetach(t.id) // see Inspect
	}
}
