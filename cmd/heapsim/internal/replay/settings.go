package replay

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/host"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// Settings returns a machine's settings for a trace: the user's choices, but
// with no guard unless they ask for one.
func Settings(chosen []machine.Choice) (machine.Settings, error) {
	return machine.Resolve([]machine.Choice{{Name: "guard", Value: "0"}}, chosen)
}

// Lighter returns settings that place the calls read so far exactly as the given
// ones do, in less time. With no guard, no quarantine and no mistake to hold
// back, the tracker changes nothing, so it is left out, and nothing reads a payload.
func Lighter(settings machine.Settings, calls *trace.Calls) machine.Settings {
	if !calls.HasMistakes && settings.Guard == tracker.NoGuard && settings.Quarantine == 0 {
		settings.Raw, settings.Heap.SkipPayloads = true, true
	}
	return settings
}

// WithRoom calls play with the user's choices. If that ends in a [*Refusal], and
// the size of the machine was not among them, it calls play again with the choices
// for a larger one. The program was given that memory, so the replay should be.
//
// If play returns [ErrTooManyArenas], it is called again with a smaller machine.
func WithRoom(chosen []machine.Choice, play func([]machine.Choice) error) error {
	chose := func(name string) bool {
		return slices.ContainsFunc(chosen, func(c machine.Choice) bool { return c.Name == name })
	}
	with := func(name string, value any, choices []machine.Choice) []machine.Choice {
		return append(slices.Clip(choices), machine.Choice{Name: name, Value: fmt.Sprint(value)})
	}
	err := play(chosen)
	if chose("arena") {
		return err
	} else if errors.Is(err, ErrTooManyArenas) {
		for arena := heap.DefaultArena / 2; errors.Is(err, ErrTooManyArenas) && arena >= smallArena; arena /= 2 {
			err = play(with("arena", arena, chosen))
		}
		return err
	}
	for {
		refusal, ok := errors.AsType[*Refusal](err)
		if !ok || refusal.byLimit() || refusal.touched > mostTouched {
			return err
		}
		arena, bits := refusal.larger()
		if bits != refusal.Heap.Bits && chose("bits") {
			arena, bits = largestArena(refusal.Heap.Bits), refusal.Heap.Bits
		}
		larger := with("arena", arena, with("bits", bits, chosen))
		if arena <= max(refusal.Heap.Arena, refusal.Size) || !HostHolds(arena) || !canMake(larger) {
			return err
		}
		err = play(larger)
	}
}

// ErrTooManyArenas is for machines that the host cannot hold at once.
var ErrTooManyArenas = errors.New("each forked process needs an arena, and ulimit -v has no room for so many; choose a smaller --arena")

// HostHolds reports whether arenas of so many bytes leave half of the address
// space to Go, which cannot recover from running out of it.
func HostHolds(arenas uint64) bool {
	return arenas <= math.MaxInt && host.Affordable(arenas/8, 1) == arenas/8
}

// smallArena is ample for a small trace, and takes little of the address space.
const smallArena = 16 << 20

// mostTouched is how much of the host's memory a heap may have used, if it is to
// grow unasked.
const mostTouched = 2 << 30

func largestArena(bits int) uint64 {
	if bits == 32 {
		return 1<<32 - heap.PageSize
	}
	return heap.MaxArena
}

func canMake(chosen []machine.Choice) bool {
	settings, err := Settings(chosen)
	if err != nil {
		return false
	}
	m, err := machine.New("", settings)
	return err == nil && m.Close() == nil
}
