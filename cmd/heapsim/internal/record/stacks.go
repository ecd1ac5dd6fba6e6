package record

import (
	"encoding/binary"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

// A place is a return address, with the frames that it stands for.
type place struct {
	frames []int
	isMain bool
}

// stackID turns a process's number for a stack into the trace's.
func (p *process) stackID(number uint32) trace.StackID {
	if uint64(number) < uint64(len(p.stackIDs)) && p.stackIDs[number] != 0 {
		return p.stackIDs[number]
	}
	return p.newStackID(number)
}

func (p *process) newStackID(number uint32) trace.StackID {
	var frames []int
	for _, address := range p.live.RawStack(number) {
		at := p.place(address)
		if frames = append(frames, at.frames...); at.isMain {
			break // the rest is the same start-up code in every program
		}
	}
	if len(frames) == 0 {
		return 0
	}
	var key []byte
	for _, frame := range frames {
		key = binary.AppendUvarint(key, uint64(frame))
	}
	id, declared := p.stacks[string(key)]
	if !declared {
		id = p.out.Stack(frames)
		p.stacks[string(key)] = id
	}
	for len(p.stackIDs) <= int(number) {
		p.stackIDs = append(p.stackIDs, 0)
	}
	p.stackIDs[number] = id
	return id
}

func (p *process) place(address uint64) place {
	at, known := p.places[address]
	if known {
		return at
	}
	for _, f := range p.live.Table.Frame(address) {
		if p.frames[f] == 0 {
			p.frames[f] = p.out.Frame(f)
		}
		at = place{append(at.frames, p.frames[f]), f.Function == "main"}
	}
	p.places[address] = at
	return at
}
