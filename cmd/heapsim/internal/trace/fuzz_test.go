package trace

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// fuzz feeds one reader anything after a start that selects it. The result
// must be calls that keep the rules of slots, or an error that is safe to show.
func fuzz(f *testing.F, start, prefix string, seeds ...string) {
	for name, test := range oddities {
		if strings.HasPrefix(name, prefix) {
			f.Add(strings.TrimPrefix(test.text, recordedHeader), uint8(test.pid))
		}
	}
	for _, seed := range seeds {
		f.Add(seed, uint8(0))
	}
	f.Fuzz(func(t *testing.T, text string, pid uint8) {
		r, err := NewReader("t", strings.NewReader(start+text), Options{PID: int(pid)})
		if err == nil {
			_, err = count(t, r)
		}
		if err != nil {
			require.Regexp(t, `^t(:\d+)?: \PC+$`, err.Error())
		}
	})
}

func FuzzCourse(f *testing.F) { fuzz(f, "", "course") }

func FuzzMtrace(f *testing.F) { fuzz(f, "= Start\n", "mtrace", sample(f, "tiny.mtrace")) }

func FuzzValgrind(f *testing.F) {
	fuzz(f, "==7== \n", "valgrind", "--7-- realloc(0x0,48)malloc(48) = 0x20\n--8-- realloc(0x20,0)free(0x20)\n--8--  = 0\n")
}

func FuzzRecorded(f *testing.F) {
	fuzz(f, "heapsim trace 1\n", "recorded", strings.TrimPrefix(sample(f, "version1.trace"), "heapsim trace 1\n"),
		strings.TrimPrefix(sample(f, "version2.trace"), "heapsim trace 2\n"))
}
