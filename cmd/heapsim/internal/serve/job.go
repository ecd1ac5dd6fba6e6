package serve

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/playground"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
)

// A script can get stuck inside one Starlark operation, which nothing in its
// process can stop. So each gets a process of its own, which reads a job and
// writes a recording.

// job is a posted script, and the limits that the server puts on it.
type job struct {
	Posted   playground.Request
	Limits   script.Limits
	MaxCalls int
}

// grace is how long a child gets, past the script's own limit, to write its recording.
const grace = 30 * time.Second

// runIn has a child do the job, and returns the recording as JSON.
func (j *job) runIn(ctx context.Context, child func(context.Context) *exec.Cmd) ([]byte, error) {
	input, err := json.Marshal(j)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(j.Limits.Time, script.DefaultLimits.Time)+grace)
	defer cancel()
	cmd := child(ctx)
	cmd.Stdin = bytes.NewReader(input)
	recording, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		complaint, _, _ := strings.Cut(string(exit.Stderr), "\n")
		return nil, errors.New(complaint)
	} else if err != nil {
		return nil, fmt.Errorf("the script's process did not finish: %w", err)
	}
	return recording, nil
}

// RunJob is the child's side.
func RunJob(ctx context.Context, in io.Reader, out io.Writer) error {
	var j job
	if err := json.NewDecoder(in).Decode(&j); err != nil {
		return fmt.Errorf("reading the job: %w", err)
	}
	recording, err := j.Posted.Answer(ctx, j.Limits, j.MaxCalls)
	if err == nil {
		_, err = out.Write(recording)
	}
	return err
}
