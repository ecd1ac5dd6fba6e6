package trace

import (
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
)

// largestSource keeps a trace that names some huge file from costing its size.
const largestSource = 16 << 20

const longestPath = 4096

func checksumOf(file string) (checksum uint32, ok bool) {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() == 0 || info.Size() > largestSource {
		return 0, false
	}
	text, err := os.ReadFile(file)
	return crc32.ChecksumIEEE(text), err == nil
}

// findSource returns the path by which a recorded source file opens from the
// current folder. The project may have been moved since, or copied to another
// machine, so it also tries each tail of the path from here and from the trace's
// folder. The checksum tells the same file from another of its name.
func findSource(recorded string, checksum uint64, traceDir string) (found string, changed bool) {
	candidates := []string{recorded}
	for _, tail, more := strings.Cut(recorded, "/"); more && len(tail) < longestPath; _, tail, more = strings.Cut(tail, "/") {
		candidates = append(candidates, tail, filepath.Join(traceDir, tail))
	}
	for i, candidate := range candidates {
		sum, ok := checksumOf(candidate)
		if ok && uint64(sum) == checksum {
			return callstack.ShortPath(candidate), false
		}
		changed = changed || ok && i == 0
	}
	return callstack.ShortPath(recorded), changed
}
