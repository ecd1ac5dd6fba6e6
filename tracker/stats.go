package tracker

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
)

// Stats are a tracker's counts. Bytes are those asked for, without guards.
// Calls count whatever came of them, so free(NULL) is one.
type Stats struct {
	MallocCalls      uint64 `json:"malloc_calls"` // strdup included
	CallocCalls      uint64 `json:"calloc_calls"`
	ReallocCalls     uint64 `json:"realloc_calls"`
	FreeCalls        uint64 `json:"free_calls"`
	AlignedCalls     uint64 `json:"aligned_calls"` // memalign, valloc and pvalloc
	IndependentCalls uint64 `json:"independent_calls"`
	FailedCalls      uint64 `json:"failed_calls"` // allocations that returned NULL

	ActiveBlocks uint64 `json:"active_blocks"`
	PeakBlocks   uint64 `json:"peak_blocks"`
	ActiveBytes  uint64 `json:"active_bytes"`
	PeakBytes    uint64 `json:"peak_bytes"`

	GuardBytes       uint64 `json:"guard_bytes"`
	PeakGuardBytes   uint64 `json:"peak_guard_bytes"`
	QuarantinedBytes uint64 `json:"quarantined_bytes,omitempty"`

	Footprint     uint64 `json:"footprint"`
	PeakFootprint uint64 `json:"peak_footprint"`
}

// Stats returns the counts so far.
func (t *Tracker) Stats() Stats {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.currentStats()
}

func (t *Tracker) currentStats() Stats {
	s := t.stats
	s.GuardBytes, s.PeakGuardBytes = s.ActiveBlocks*t.Guard(), s.PeakBlocks*t.Guard()
	s.QuarantinedBytes = t.quarantine.bytes
	s.Footprint, s.PeakFootprint = t.heap.Footprint(), max(t.heap.MaxFootprint(), s.PeakFootprint) // Close keeps the peak
	return s
}

// ResetStats sets the calls to zero, and the peaks of blocks and bytes to what
// is live now. Blocks and findings stay.
func (t *Tracker) ResetStats() {
	t.mu.Lock()
	defer t.mu.Unlock()
	blocks, bytes := t.stats.ActiveBlocks, t.stats.ActiveBytes
	t.stats = Stats{ActiveBlocks: blocks, PeakBlocks: blocks, ActiveBytes: bytes, PeakBytes: bytes}
}

// String returns the statistics as a few lines of text. Lines with nothing to
// say are left out.
func (s Stats) String() string {
	var calls []string
	for _, kind := range []struct {
		name  string
		count uint64
	}{
		{"malloc", s.MallocCalls}, {"calloc", s.CallocCalls}, {"realloc", s.ReallocCalls}, {"aligned", s.AlignedCalls},
		{"independent", s.IndependentCalls}, {"free", s.FreeCalls}, {"failed", s.FailedCalls},
	} {
		if kind.count != 0 {
			calls = append(calls, Comma(kind.count)+" "+kind.name)
		}
	}
	if calls == nil {
		calls = []string{"none"}
	}
	text := fmt.Sprintf("calls      %s\n", strings.Join(calls, ", "))
	if s.PeakBlocks != 0 {
		text += fmt.Sprintf("live       %s in %s; peak %s, %s\n",
			humanize.IBytes(s.ActiveBytes), Count(s.ActiveBlocks, "block"), humanize.IBytes(s.PeakBytes), Count(s.PeakBlocks, "block"))
	}
	if s.PeakGuardBytes != 0 {
		text += fmt.Sprintf("guards     %s; peak %s\n", humanize.IBytes(s.GuardBytes), humanize.IBytes(s.PeakGuardBytes))
	}
	if s.QuarantinedBytes != 0 {
		text += fmt.Sprintf("quarantine %s\n", humanize.IBytes(s.QuarantinedBytes))
	}
	return text + fmt.Sprintf("footprint  %s; peak %s\n", humanize.IBytes(s.Footprint), humanize.IBytes(s.PeakFootprint))
}
