package heapprofile

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

func TestProfile(t *testing.T) {
	text := `heapsim trace 1; process 1 7 0 "a" ""; in 1; frame 1 "/lib/libc.so.6" 0x1 "strdup" "" 0; frame 2 "a" 0x2 "copy" "a.c" 4; frame 3 "a" 0x3 "main" "a.c" 9; ` +
		"stack 1 1 2 3; stack 2 3; malloc 7 0x500 1; malloc 5 0x600 1; realloc 0x600 40 0x700 2; malloc 100 0x800 0; realloc 0x500 99 0x0 0; free 0x800 0"
	reader, err := trace.NewReader("t", strings.NewReader(strings.ReplaceAll(text, "; ", "\n")), trace.Options{})
	require.NoError(t, err)
	var file bytes.Buffer
	require.NoError(t, Write(t.Context(), &file, reader.Keep(), 4, false))
	parsed, err := profile.Parse(&file)
	require.NoError(t, err)
	got := map[string][]int64{}
	for _, sample := range parsed.Sample {
		stack := ""
		for _, location := range sample.Location {
			stack += fmt.Sprintf("%s:%d ", location.Line[0].Function.Name, location.Line[0].Line)
		}
		got[stack] = sample.Value
	}
	assert.Equal(t, map[string][]int64{
		"copy:4 main:9 ":               {2, 12, 1, 7, 1, 7},
		"main:9 ":                      {1, 40, 1, 40, 1, 40},
		"blocks of 64 to 127 bytes:0 ": {1, 100, 0, 0, 1, 100},
	}, got)
}
