package workload

import (
	"math"
	"math/rand/v2"
	"slices"
)

// shortestLap keeps the cost of starting a lap out of the figures.
const shortestLap = 2048

// Synthetic returns the four made-up workloads.
func Synthetic() []Source {
	return []Source{
		generated("pair", func() *Workload { return repeated(nil, malloc(0, 32), free(0)) }),
		generated("small", func() *Workload { return Small(10_000, 100_000) }),
		generated("mixed", func() *Workload { return Mixed(10_000, 100_000) }),
		generated("million", func() *Workload { return Small(1_000_000, 1_000_000) }),
	}
}

// Small keeps blocks of 8 to 256 bytes live. Each turn of its lap frees one of
// them at random, and allocates another.
func Small(live, turns int) *Workload {
	return churn(live, turns, func(random *rand.Rand) uint64 { return 8 + random.Uint64N(249) })
}

// Mixed is [Small] with sizes from 16 to 16,384, as many in each power of two.
func Mixed(live, turns int) *Workload {
	return churn(live, turns, func(random *rand.Rand) uint64 { return uint64(math.Exp2(4 + 10*random.Float64())) })
}

func churn(live, turns int, size func(*rand.Rand) uint64) *Workload {
	random := seeded()
	setup, lap := make([]Call, 0, live), make([]Call, 0, 2*turns)
	for slot := range live {
		setup = append(setup, malloc(slot, size(random)))
	}
	for range turns {
		slot := random.IntN(live)
		lap = append(lap, free(slot), malloc(slot, size(random)))
	}
	return newWorkload(setup, lap)
}

// repeated makes a lap of as many rounds of some calls as it needs.
func repeated(setup []Call, round ...Call) *Workload {
	return newWorkload(setup, slices.Repeat(round, (shortestLap+len(round)-1)/len(round)))
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(283, 286)) }

func malloc(slot int, size uint64) Call  { return Call{Op: Malloc, Slot: uint32(slot), Size: size} }
func realloc(slot int, size uint64) Call { return Call{Op: Realloc, Slot: uint32(slot), Size: size} }
func free(slot int) Call                 { return Call{Op: Free, Slot: uint32(slot)} }
