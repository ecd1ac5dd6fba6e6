package trace

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// churn writes a trace that keeps 10,000 blocks live and replaces them at random.
func churn(format Format, calls int) string {
	style := map[Format]struct{ header, malloc, free string }{
		Course:   {"", "a %[1]d %[2]d\n", "f %[1]d\n"},
		Mtrace:   {"", "@ ./program:[0x1%[4]d9] + %#[3]x %#[2]x\n", "@ ./program:[0x2%[4]d9] - %#[3]x\n"},
		Valgrind: {"", "--4242-- malloc(%[2]d) = 0x%[3]X\n", "--4242-- free(0x%[3]X)\n"},
		Recorded: {recordedHeader, "malloc %[2]d %#[3]x 0\n", "free %#[3]x 0\n"},
	}[format]
	var text strings.Builder
	text.WriteString(style.header)
	random := rand.New(rand.NewPCG(1, 2))
	var live [10_000]bool
	for range calls {
		id := random.IntN(len(live))
		line := style.malloc
		if live[id] {
			line = style.free
		}
		live[id] = !live[id]
		fmt.Fprintf(&text, line, id, 8+random.IntN(248), 0x55bd83f2b000+uint64(id)*272, id%50)
	}
	return text.String()
}

func drain(t testing.TB, text string) {
	r, err := NewReader("t", strings.NewReader(text), Options{})
	for err == nil {
		_, err = r.Next()
	}
	require.ErrorIs(t, err, io.EOF)
}

var formats = []Format{Course, Mtrace, Valgrind, Recorded}

func TestLinesCostNoAllocation(t *testing.T) {
	const calls = 100_000
	for _, format := range formats {
		text := churn(format, calls)
		assert.Less(t, testing.AllocsPerRun(1, func() { drain(t, text) }), calls/20.0, "%s: the index has a leaf for each kilobyte", format)
	}
}

func BenchmarkRead(b *testing.B) {
	const calls = 1_000_000
	for _, format := range formats {
		b.Run(string(format), func(b *testing.B) {
			text := churn(format, calls)
			for b.Loop() {
				drain(b, text)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*calls), "ns/call")
		})
	}
}

const recordedHeader = "heapsim trace 1\nprocess 1 7 0 \"./a\" \"\"\nin 1\n"
