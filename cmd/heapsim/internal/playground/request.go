package playground

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/view"
)

// Request is a script that the page wants run.
type Request struct {
	Name    string // for messages; no file of that name is opened
	Source  string
	Choices []machine.Choice
}

// Answer returns the recording as JSON. A fault in the script is part of the
// recording; the error is for a run that leaves nothing to show.
func (r Request) Answer(ctx context.Context, limits script.Limits, maxCalls int) ([]byte, error) {
	name := cmp.Or(r.Name, "script.star")
	limits.NoFlags = true
	source, err := script.Load(name, strings.NewReader(r.Source), limits)
	if err != nil {
		return nil, err
	}
	recording, err := view.Record(ctx, name, view.Range{MaxCalls: maxCalls}, Script(name, source, r.Choices, limits))
	if recording == nil {
		return nil, err
	}
	return json.Marshal(recording)
}
