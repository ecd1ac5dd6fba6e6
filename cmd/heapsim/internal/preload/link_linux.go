package preload

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/shared"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/symbols"
)

// A link is heapsim's end of the memory that it shares with one process.
//
// The process maps the channel through a descriptor that holds a file lock.
// The kernel keeps that lock as long as the mapping, so its release tells of an
// exit, a kill and an exec alike, whatever descriptors the program has closed.
type link struct {
	*Process
	server       *server
	number       uint32 // the channel has it too, but the program can overwrite that
	handler      Handler
	pendingChild *link // for the child of a fork in progress
	read         uint32

	memory, arena *shared.Memory
	theirs, watch *os.File   // the channel again, to hold the lock and to wait for it
	mapped        sync.Mutex // keeps the memory from being closed while it is used from outside
	released      atomic.Bool
	interrupted   atomic.Bool
	done          chan struct{}
}

// The names of the memory in /proc/PID/maps.
const channelName, arenaName = "heapsim-channel", "heapsim-arena"

func newLink(s *server, p *Process, number uint32) (_ *link, err error) {
	l := &link{Process: p, server: s, number: number, read: ringStart, done: make(chan struct{})}
	defer func() {
		if err != nil {
			l.theirs.Close()
			l.watch.Close()
			l.close()
		}
	}()
	if l.memory, err = shared.New(channelName, uint64(unsafe.Sizeof(channel{}))); err != nil {
		return nil, err
	}
	// The pointer is safe until close, since Go neither moves nor frees a mapping.
	p.channel = (*channel)(unsafe.Pointer(&l.memory.Bytes[0]))
	p.Table = symbols.NewTable(&s.resolver)
	if parent := p.Parent; parent != nil {
		parent.learnPlaces()
		p.Base, p.sizeTable, p.QuickFrees, p.Guard = parent.Base, parent.sizeTable, parent.QuickFrees, parent.Guard
		p.channel.arenaSize = uint64(len(parent.Arena))
	} else if s.ArenaSize != nil {
		p.channel.arenaSize = s.ArenaSize(p)
	}
	if p.channel.arenaSize != 0 {
		if l.arena, err = shared.New(arenaName, p.channel.arenaSize); errors.Is(err, unix.EMFILE) {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("%w; choose a smaller --arena", err)
		}
		p.Arena, p.SkipUntouched = l.arena.Bytes, l.arena.SkipUntouched
	}
	for _, file := range []**os.File{&l.theirs, &l.watch} {
		if *file, err = os.OpenFile(fmt.Sprintf("/proc/self/fd/%d", l.memory.File.Fd()), os.O_RDWR, 0); err != nil {
			return nil, fmt.Errorf("opening shared memory through /proc: %w", errors.Unwrap(err))
		}
	}
	if err := unix.Flock(int(l.theirs.Fd()), unix.LOCK_SH); err != nil {
		return nil, err
	}
	p.channel.number, p.channel.heapsimPID = number, uint32(os.Getpid())
	p.channel.head.Store(ringStart)
	return l, nil
}

// send hands the link to its process, and returns when that is gone.
func (l *link) send(conn *net.UnixConn) {
	l.mapped.Lock()
	if fds := []int{int(l.theirs.Fd())}; l.memory != nil {
		if l.arena != nil {
			fds = append(fds, int(l.arena.File.Fd()))
		}
		_, _, _ = conn.WriteMsgUnix([]byte{0}, unix.UnixRights(fds...), nil) // a failure looks like an early death
	}
	l.mapped.Unlock()
	conn.Close()
	l.theirs.Close()

	for errors.Is(unix.Flock(int(l.watch.Fd()), unix.LOCK_EX), unix.EINTR) {
	}
	l.watch.Close()
	l.released.Store(true)
	l.interrupt()
}

// begin gets a handler and starts to read. The caller holds the server's lock.
func (l *link) begin(start func(*Process) (Handler, error)) {
	s := l.server
	var err error
	if l.handler, err = start(l.Process); err != nil {
		s.failure = cmp.Or(s.failure, err)
		l.close()
		return
	}
	l.channel.guard, l.channel.quickFrees, l.channel.watched = uint32(l.Guard), l.QuickFrees, s.Watched
	s.links[l.number], s.byPID[l.PID] = l, l
	go l.serve()
}

// fork starts to follow the child of the fork in progress, if there is one.
func (l *link) fork() {
	child := l.pendingChild
	if child == nil {
		return
	}
	l.pendingChild = nil
	// A child gives its ID first of all. If the fork failed, nobody has its channel.
	for child.channel.pid.Load() == 0 && !child.released.Load() && !l.interrupted.Load() {
		l.server.mu.Unlock()
		time.Sleep(50 * time.Microsecond)
		l.server.mu.Lock()
	}
	if child.PID = int(child.channel.pid.Load()); child.PID == 0 {
		child.close()
		return
	}
	child.begin(func(p *Process) (Handler, error) {
		if l.arena != nil {
			if err := l.arena.CopyTo(child.arena); err != nil {
				return nil, err
			}
		}
		return l.handler.Fork(p)
	})
	if child.handler == nil { // the child is left with a view of the parent's memory, which must not change
		l.interrupted.Store(true)
	}
}

// interrupt has the reader finish. It does not trust the flag that says whether
// that sleeps: a process can die between clearing it and its wake-up call.
func (l *link) interrupt() {
	l.mapped.Lock()
	defer l.mapped.Unlock()
	if l.interrupted.Store(true); l.memory != nil {
		wake(&l.channel.heapsimSleeps)
	}
}

// close tells the process that no more answers will come, and gives the memory back.
func (l *link) close() {
	l.mapped.Lock()
	defer l.mapped.Unlock()
	if l.memory != nil {
		l.channel.stopped = l.stopped
		l.channel.closed.Store(1)
		for i := range l.channel.mailboxes {
			wake(&l.channel.mailboxes[i].senderSleeps)
		}
		l.memory.Close()
	}
	if l.arena != nil {
		l.arena.Close()
	}
	l.memory, l.arena, l.channel, l.Arena, l.stacks, l.Table = nil, nil, nil, nil, nil, nil
	close(l.done)
}

// wake ends a sleep on a flag, or one that is about to begin.
func wake(sleeps *atomic.Uint32) {
	sleeps.Store(0)
	shared.Wake(sleeps)
}
