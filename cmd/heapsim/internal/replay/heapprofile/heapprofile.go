// Package heapprofile writes the calls of a trace as a heap profile for pprof.
package heapprofile

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"math/bits"

	"github.com/google/pprof/profile"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/table"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/tracker"
)

// The values of a sample.
const (
	allocObjects = iota
	allocSpace
	inuseObjects
	inuseSpace
	peakObjects
	peakSpace
	valueCount
)

// Kind knows a profile by the first of its sample types, in protobuf.
var Kind = files.NewKind("a pprof profile", `^\n\x04\x08\x01\x10\x02`)

// Write writes the profile of the last program in some filled calls. What is in
// use is what the last call leaves. The peak is after so many calls, or halfway
// through the last of them, a realloc. A realloc counts as a new allocation and a free.
func Write(ctx context.Context, w io.Writer, calls *trace.Calls, peak uint64, halfway bool) error {
	cursor := calls.LastProgram()
	b := newProfileBuilder(cursor)
	var step uint64
	err := cursor.Each(ctx, func(c *trace.Call) {
		old := *b.owners.At(c.Block)
		if c.Result != 0 && !c.Pointer.Bad() {
			b.allocate(c)
		} else if c.Result != 0 {
			*b.owners.At(c.Result) = owner{} // the replay does not carry out a mistake
		}
		if step++; step == peak && halfway {
			b.notePeak()
		}
		if c.Pointer == trace.Live && c.Op != trace.Write && !c.Failed && old.sample != nil {
			old.sample.Value[inuseObjects]--
			old.sample.Value[inuseSpace] -= old.size
		}
		if step == peak && !halfway {
			b.notePeak()
		}
	})
	if err != nil {
		return err
	}
	return b.Write(w)
}

// An owner is the sample that a live block counts in.
type owner struct {
	sample *profile.Sample
	size   int64
}

func (b *profileBuilder) allocate(c *trace.Call) {
	sample, size := b.sample(c), int64(c.Bytes())
	*b.owners.At(c.Result) = owner{sample, size}
	for i, more := range [...]int64{allocObjects: 1, allocSpace: size, inuseObjects: 1, inuseSpace: size} {
		sample.Value[i] += more
	}
}

func (b *profileBuilder) notePeak() {
	for _, sample := range b.Sample {
		sample.Value[peakObjects], sample.Value[peakSpace] = sample.Value[inuseObjects], sample.Value[inuseSpace]
	}
}

type profileBuilder struct {
	*profile.Profile
	source    *trace.Cursor
	owners    table.Of[owner] // by slot
	samples   map[sampleKey]*profile.Sample
	locations map[tracker.Frame]*profile.Location
	functions map[tracker.Frame]*profile.Function
}

// sampleKey is a stack or, for a call that has none, a class of sizes.
type sampleKey struct {
	stack    trace.StackID
	sizeBits int
}

func newProfileBuilder(source *trace.Cursor) *profileBuilder {
	return &profileBuilder{
		Profile: &profile.Profile{
			SampleType: []*profile.ValueType{
				allocObjects: {Type: "alloc_objects", Unit: "count"}, allocSpace: {Type: "alloc_space", Unit: "bytes"},
				inuseObjects: {Type: "inuse_objects", Unit: "count"}, inuseSpace: {Type: "inuse_space", Unit: "bytes"},
				peakObjects: {Type: "peak_objects", Unit: "count"}, peakSpace: {Type: "peak_space", Unit: "bytes"},
			},
			DefaultSampleType: "inuse_space",
			PeriodType:        &profile.ValueType{Type: "space", Unit: "bytes"}, Period: 1,
			// This tells pprof that it need not look for a binary.
			Mapping: []*profile.Mapping{{ID: 1, HasFunctions: true, HasFilenames: true, HasLineNumbers: true}},
		},
		source:    source,
		samples:   map[sampleKey]*profile.Sample{},
		locations: map[tracker.Frame]*profile.Location{},
		functions: map[tracker.Frame]*profile.Function{},
	}
}

func (b *profileBuilder) sample(c *trace.Call) *profile.Sample {
	key := sampleKey{stack: c.Stack}
	if c.Stack == 0 {
		key.sizeBits = bits.Len64(c.Bytes())
	}
	if b.samples[key] == nil {
		sample := &profile.Sample{Value: make([]int64, valueCount)}
		for _, frame := range b.frames(key) {
			sample.Location = append(sample.Location, b.location(frame))
		}
		b.samples[key], b.Sample = sample, append(b.Sample, sample)
	}
	return b.samples[key]
}

func (b *profileBuilder) frames(key sampleKey) tracker.Site {
	if key.stack != 0 {
		return replay.Frames(b.source.Stack(key.stack), math.MaxInt)
	}
	limit := uint64(1) << key.sizeBits
	return tracker.Site{{Function: fmt.Sprintf("blocks of %d to %d bytes", limit/2, limit-1)}}
}

func (b *profileBuilder) location(frame tracker.Frame) *profile.Location {
	if b.locations[frame] == nil {
		line := profile.Line{Function: b.function(frame), Line: int64(frame.Line)}
		location := &profile.Location{ID: uint64(len(b.Location) + 1), Mapping: b.Mapping[0], Line: []profile.Line{line}}
		b.locations[frame], b.Location = location, append(b.Location, location)
	}
	return b.locations[frame]
}

func (b *profileBuilder) function(frame tracker.Frame) *profile.Function {
	frame.Line = 0
	if b.functions[frame] == nil {
		function := &profile.Function{ID: uint64(len(b.Function) + 1), Name: cmp.Or(frame.Function, frame.File), Filename: frame.File}
		b.functions[frame], b.Function = function, append(b.Function, function)
	}
	return b.functions[frame]
}
