// Package harness lets the benchmarks reach the insides of the heapsim
// command. It is not meant for other programs: they have packages heap and
// tracker, and the command itself.
package harness

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/cli"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

// Run runs the command in this process. Findings are no error; bad usage or
// input is, with the command's own message.
func Run(stdout io.Writer, args ...string) error {
	var stderr strings.Builder
	if status := cli.Main(args, strings.NewReader(""), stdout, &stderr); status > 1 {
		return fmt.Errorf("exit status %d: %s", status, strings.TrimSpace(stderr.String()))
	}
	return nil
}

// Call is one call of a trace. Its blocks are slots: small numbers, with 0 for NULL.
type Call = trace.Call

// The values of Call.Op that change the heap.
const (
	Malloc   = trace.Malloc
	Calloc   = trace.Calloc
	Realloc  = trace.Realloc
	Memalign = trace.Memalign
	Free     = trace.Free
	Exec     = trace.Exec
)

// ReadTrace visits each call of a file that "heapsim replay" can read. A call
// is valid only during its visit.
func ReadTrace(name string, visit func(*Call)) error {
	input, err := files.Open(name, strings.NewReader(""))
	if err != nil {
		return err
	}
	defer input.Close()
	reader, err := trace.NewReader(name, input, trace.Options{})
	if err != nil {
		return err
	}
	defer reader.Close()
	for {
		call, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		visit(call)
	}
}
