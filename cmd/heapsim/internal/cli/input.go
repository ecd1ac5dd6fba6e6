package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/host"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/symbols"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

// traceFlags say how to read a trace.
type traceFlags struct {
	trace.Options
	binary string
}

// newReader reads text, which is input or stands in front of it. Programs that
// the trace mentions are also looked for in its folder.
func (f traceFlags) newReader(input *files.Input, text io.Reader) (*trace.Reader, error) {
	resolver := &symbols.Resolver{Dir: filepath.Dir(input.Name)}
	if f.binary != "" {
		if err := resolver.UseBinary(f.binary); err != nil {
			return nil, fmt.Errorf("--binary: %w", err)
		}
	}
	f.Resolve, f.Compressed = resolver.Resolve, input.Compressed
	return trace.NewReader(input.Name, text, f.Options)
}

// addTraceFlags gives a command the flags that say how to read a trace.
func addTraceFlags(cmd *cobra.Command, options *traceFlags) {
	flags := cmd.Flags()
	flags.IntVar(&options.PID, "pid", 0, "follow only this `PROCESS` of a trace")
	flags.StringVar(&options.binary, "binary", "", "the traced program is now at this `PATH`")
	flags.IntVar(&options.MaxLine, "max-line", trace.DefaultMaxLine, "refuse a trace line over `N` bytes")
	flags.IntVar(&options.MaxLines, "max-lines", trace.DefaultMaxLines, "refuse a trace over `N` lines")
	const bytesPerBlock = 200
	flags.IntVar(&options.MaxBlocks, "max-blocks", int(host.Affordable(trace.DefaultMaxBlocks, bytesPerBlock)), "refuse a trace with over `N` live blocks")
}

// program is an open script or trace. Close it when done.
type program struct {
	*files.Input
	trace  *trace.Reader // nil for a script
	source string        // of a script
}

func (p *program) Close() error {
	if p.trace != nil {
		p.trace.Close()
	}
	return p.Input.Close()
}

// openProgram opens a script or a trace, and tells which by its content.
func (a *app) openProgram(name string, limits script.Limits, options traceFlags) (*program, error) {
	input, err := files.Open(name, a.stdin)
	if err != nil {
		return nil, err
	}
	p, text := &program{Input: input}, bufio.NewReaderSize(input, trace.HeadSize)
	head, err := text.Peek(trace.HeadSize)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		err = fmt.Errorf("%s: %w", p.Name, err)
	case trace.Looks(head), trace.Foreign(head) != nil:
		p.trace, err = options.newReader(p.Input, text)
	default:
		p.source, err = script.Load(p.Name, text, limits)
	}
	if err != nil {
		input.Close()
		return nil, err
	}
	return p, nil
}

// eachInput calls use for each name. One that fails is reported, and the next
// is tried.
func (a *app) eachInput(names []string, asJSON bool, use func(name string) error) error {
	for i, name := range names {
		if len(names) > 1 && !asJSON {
			a.writeHeading(name, i == 0)
		}
		err := use(name)
		if err != nil && !errors.Is(err, context.Canceled) {
			err = a.skipInput(name, err, asJSON)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
