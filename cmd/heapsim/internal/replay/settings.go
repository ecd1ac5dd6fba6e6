package replay

import (
	"errors"
	"fmt"
	"slices"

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
// back, the tracker changes nothing, so it is left out.
func Lighter(settings machine.Settings, calls *trace.Calls) machine.Settings {
	if !calls.HasMistakes() && settings.Guard == tracker.NoGuard && settings.Quarantine == 0 {
		settings.Raw = true
	}
	return settings
}

// WithRoom calls play with the user's choices. If that ends in a [*Refusal], and
// the size of the machine was not among them, it calls play again with the choices
// for a larger one. The program was given that memory, so the replay should be.
func WithRoom(chosen []machine.Choice, play func([]machine.Choice) error) error {
	chose := func(name string) bool {
		return slices.ContainsFunc(chosen, func(c machine.Choice) bool { return c.Name == name })
	}
	err := play(chosen)
	for !chose("arena") {
		refusal, ok := errors.AsType[*Refusal](err)
		if !ok || refusal.byLimit() || refusal.touched > mostTouched {
			break
		}
		arena, bits := refusal.larger()
		if bits != refusal.Heap.Bits && chose("bits") {
			arena, bits = largestArena(refusal.Heap.Bits), refusal.Heap.Bits
		}
		larger := append(slices.Clip(chosen), machine.Choice{Name: "arena", Value: fmt.Sprint(arena)}, machine.Choice{Name: "bits", Value: fmt.Sprint(bits)})
		if arena <= max(refusal.Heap.Arena, refusal.Size) || !hostAllows(larger) {
			break
		}
		err = play(larger)
	}
	return err
}

// mostTouched is how much of the host's memory a heap may have used, if it is to
// grow unasked.
const mostTouched = 2 << 30

func largestArena(bits int) uint64 {
	if bits == 32 {
		return 1<<32 - heap.PageSize
	}
	return heap.MaxArena
}

func hostAllows(chosen []machine.Choice) bool {
	settings, err := Settings(chosen)
	if err != nil {
		return false
	}
	m, err := machine.New("", settings)
	return err == nil && m.Close() == nil
}
