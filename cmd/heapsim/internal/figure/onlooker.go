package figure

import (
	"cmp"
	"fmt"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
)

// namingCalls is how long a block may take to get its name, as one does that is
// made for a list or a tuple.
const namingCalls = 64

// An Onlooker follows a run, to make the figure of one moment.
type Onlooker struct {
	Call int // from 1; 0 for the end of the run

	calls  int
	focus  heap.Addr // of the latest call
	figure *Figure
}

// AfterCall takes each call of the run.
func (o *Onlooker) AfterCall(m *machine.Machine, number int, step *machine.Step) {
	o.calls, o.focus = number, step.Call.Ptr.Addr()
	if step.Op.Allocates() {
		o.focus = cmp.Or(step.Result.Ptr.Addr(), o.focus)
	}
	if number == o.Call {
		o.figure = newFigure(m, fmt.Sprintf("After call %s: %v", words.Comma(number), &step.Call), o.focus)
		if step.Op.Allocates() {
			o.figure.name(step.Result.Ptr.Addr(), step.Target)
		}
	} else if o.figure != nil && o.Call > 0 && number <= o.Call+namingCalls {
		o.figure.learnNames(m)
	}
}

// AtEnd takes the machine after its last call.
func (o *Onlooker) AtEnd(m *machine.Machine) {
	if o.Call == 0 {
		o.figure = newFigure(m, "At the end, after "+words.Count(o.calls, "call"), o.focus)
	} else if o.figure != nil && o.calls <= o.Call+namingCalls {
		o.figure.learnNames(m)
	}
}

// Figure returns the figure, once the run is over.
func (o *Onlooker) Figure() (*Figure, error) {
	if o.figure == nil {
		return nil, fmt.Errorf("there is no call %d; the run has %s", o.Call, words.Count(o.calls, "call"))
	}
	return o.figure, nil
}
