package system

import (
	"bytes"
	"os"

	"github.com/heapsim/heapsim/chunk"
)

// From these sizes up, Zero and Copy take care not to touch pages needlessly.
const (
	bulkZero = 128 << 10
	bulkCopy = 4 << 20
)

// Zero clears size bytes at start.
func (s *System) Zero(start chunk.Addr, size uint64) {
	if s.SkipPayloads {
		return
	}
	memory := s.mem.Bytes(start, size)
	discard := s.discard
	if s.fromHost {
		discard = hostDiscard
	}
	if discard != nil && size >= bulkZero {
		hostPage := uint64(os.Getpagesize())
		first := -uint64(start) & (hostPage - 1)
		last := first + (size-first)&^(hostPage-1)
		if discard(memory[first:last]) == nil {
			clear(memory[:first])
			memory = memory[last:]
		}
	}
	clear(memory)
}

// Copy copies size bytes. In bulk it skips the pages that are equal already, so
// that moving a huge block that was never written costs no memory.
func (s *System) Copy(to, from chunk.Addr, size uint64) {
	if !s.SkipPayloads {
		copyUsed(s.mem.Bytes(to, size), s.mem.Bytes(from, size))
	}
}

func copyUsed(target, source []byte) {
	for bulk := len(source) >= bulkCopy; bulk && len(source) > PageSize; {
		if !bytes.Equal(target[:PageSize], source[:PageSize]) {
			copy(target, source[:PageSize])
		}
		target, source = target[PageSize:], source[PageSize:]
	}
	copy(target, source)
}
