package preload

import (
	"encoding/binary"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/shared"
)

// serve reads a channel until its process is gone, or heapsim lets it go.
func (l *link) serve() {
	c, mu := l.channel, &l.server.mu
	var nudges uint32
	idle := func() bool {
		return !c.mailboxes[0].pending() && !c.mailboxes[1].pending() && c.nudges.Load() == nudges && !l.interrupted.Load()
	}
	for !l.interrupted.Load() && !l.stopped {
		switch {
		case c.mailboxes[0].pending():
			l.answer(&c.mailboxes[0])
		case c.mailboxes[1].pending():
			l.answer(&c.mailboxes[1])
		case c.nudges.Load() != nudges:
			nudges = c.nudges.Load()
			mu.Lock()
			l.drain(c.head.Load())
			mu.Unlock()
		default:
			if c.heapsimSleeps.Store(1); idle() {
				shared.Wait(&c.heapsimSleeps, 1)
			}
			c.heapsimSleeps.Store(0)
			l.noteCPU()
		}
	}
	mu.Lock()
	defer mu.Unlock()
	l.end()
}

func (box *mailbox) pending() bool { return box.asked.Load() != box.answered.Load() }

// answer deals with a mailbox, and with what was posted before it.
func (l *link) answer(box *mailbox) {
	l.server.mu.Lock()
	if l.server.Watched {
		for _, r := range l.server.relays {
			r.drain()
		}
	}
	l.drain(box.head)
	l.dispatch(unsafe.Slice(&box.call, 1), box.tail[:min(box.call.tailBytes, maxTail)])
	l.server.mu.Unlock()
	if l.stopped {
		return
	}
	senderCPU, asked := box.senderCPU, box.asked.Load()
	box.answered.Store(asked)
	if box.senderSleeps.Load() != 0 {
		wake(&box.senderSleeps)
		l.noteCPU()
	}
	// With an arena, the next call usually comes sooner than a sleep and a wake would
	// take. But on the sender's own processor, spinning would only keep it from running.
	const spins = 4000
	if l.arena != nil && senderCPU != l.channel.heapsimCPU.Load() {
		for i := 0; i < spins && box.asked.Load() == asked; i++ {
			relax()
		}
	}
}

func (l *link) noteCPU() {
	var cpu uint32
	_, _, _ = unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&cpu)), 0, 0)
	l.channel.heapsimCPU.Store(cpu)
}

// drain reads the ring up to head. Runs of calls go to the handler as they lie there.
func (l *link) drain(head uint32) {
	ring := &l.channel.ring
	for left := head - l.read; left >= callBytes && left <= ringBytes; left = head - l.read {
		at := l.read % ringBytes
		// The slice ends within the ring and its overhang.
		calls := unsafe.Slice((*Call)(unsafe.Pointer(&ring[at])), min(left, ringBytes-at+callBytes-1)/callBytes)
		n := 0
		for n < len(calls) && calls[n].Op < Exit {
			n++
		}
		var tail []byte
		if n == 0 {
			n, tail = 1, ring[at+callBytes:][:min(calls[0].tailBytes, maxTail)]
		}
		l.dispatch(calls[:n], tail)
		l.read += uint32(n*callBytes+len(tail)+7) &^ 7
	}
	if l.arena == nil { // else the process finds out by asking, at a point that does not depend on timing
		l.channel.tail.Store(l.read)
	}
}

// dispatch takes a run of calls, or one other message.
func (l *link) dispatch(calls []Call, tail []byte) {
	s, m := l.server, &calls[0]
	l.learnPlaces()
	switch m.Op {
	case opFlush:
	case opObject:
		l.Table.AddObject(uint32(m.Arg), string(tail))
	case opStack:
		l.defineStack(m.Arg, wordsOf(tail))
	case opIsOwn:
		if l.Table.IsOwn(m.Arg) {
			m.Result = 1
		}
	case opFork:
		l.fork()
	case opExec:
		s.expected[int(m.Arg)] = string(tail)
		l.Replaced = l.Replaced || int(m.Arg) == l.PID
	case opExecFailed:
		delete(s.expected, int(m.Arg))
		l.Replaced = l.Replaced && int(m.Arg) != l.PID
	case opSpawned:
		if _, joined := s.byPID[int(m.Arg)]; !joined {
			s.expected[int(m.Arg)] = string(tail)
		}
	case opKept:
		if l.kept == nil {
			l.kept = map[uint64]bool{}
		}
		l.kept[m.Arg] = true
	case opCleaned:
		l.noteReleased(int(m.Arg))
	case Exit:
		l.Exited = true
		l.exit.thread, l.exit.stack = int(m.Arg), m.Size
		l.exit.registers = wordsOf(tail)
		l.handler.Calls(calls)
	default:
		for i := 0; l.kept != nil && i < len(calls); i++ {
			if calls[i].Op == Free || calls[i].Op == Realloc { // the process has done what its copy did
				delete(l.kept, calls[i].Arg)
			}
		}
		l.handler.Calls(calls)
	}
}

func wordsOf(tail []byte) []uint64 {
	words := make([]uint64, len(tail)/8)
	_, _ = binary.Decode(tail, binary.NativeEndian, words) // the tail is long enough
	return words
}

// end reads what is left. The caller holds the server's lock.
func (l *link) end() {
	c, s := l.channel, l.server
	if !l.stopped {
		l.drain(c.head.Load())
	}
	l.fork()
	if l.Outlived = !l.released.Load() && !l.stopped && !l.Exited && !l.Replaced; l.Outlived {
		s.note(l.Command, "was still running at the end, and goes on unchecked")
	} else if c.pid.Load() == 0 {
		l.Outlived = true
		s.note(l.Command, "was not checked: it has too little address space for the arena")
	} else if attempt := c.attempt; attempt.Op == Realloc {
		attempt.Op = UnfinishedRealloc
		l.handler.Calls([]Call{attempt})
	}
	l.handler.End()
	delete(s.links, l.number)
	l.close()
}
