package main

import (
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/lesson"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
)

// TestLessonExamples runs the commands that the lessons show.
func TestLessonExamples(t *testing.T) {
	randomAddress := regexp.MustCompile(`0x[0-9a-f]{9,}`)
	for _, l := range lesson.All() {
		t.Run(l.Name, func(t *testing.T) {
			reading, err := l.Run(t.Context(), nil, style.Style{})
			require.NoError(t, err)
			t.Chdir(t.TempDir())
			require.NoError(t, lesson.SaveListings(reading.Text, "."))
			examples := lesson.Examples(reading.Text)
			require.Len(t, examples, strings.Count(reading.Text, "\n  $ "))
			for _, example := range examples {
				if strings.Contains(example.Command, ".c") && runtime.GOOS != "linux" {
					t.Skip("programs run on Linux only")
				}
				if strings.HasPrefix(example.Command, "heapsim ") {
					checkSession(t, "$ "+example.Command+"\n"+example.Output)
					continue
				}
				output, err := exec.CommandContext(t.Context(), "sh", "-c", example.Command).CombinedOutput()
				require.NoError(t, err, "%s", output)
				assert.Equal(t, randomAddress.ReplaceAllString(example.Output, "0x"), randomAddress.ReplaceAllString(string(output), "0x"))
			}
		})
	}
}
