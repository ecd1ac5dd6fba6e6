package replay

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/bits"

	"github.com/google/pprof/profile"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/tracker"
)

// The values of a sample.
const (
	allocObjects = iota
	allocSpace
	inuseObjects
	inuseSpace
	valueCount
)

// WriteProfile writes the tape as a heap profile for pprof. What is in use is
// what the last call leaves. A realloc counts as a free and a new allocation.
func (t *Tape) WriteProfile(ctx context.Context, w io.Writer) error {
	b := newProfileBuilder(t)
	type owner struct {
		sample *profile.Sample
		size   int64
	}
	var owners table[owner] // by slot
	err := t.Each(ctx, func(c *trace.Call) {
		if old := owners.at(c.Block); c.Pointer == trace.Live && c.Op != trace.Write {
			old.sample.Value[inuseObjects]--
			old.sample.Value[inuseSpace] -= old.size
		}
		if c.Result == 0 {
			return
		}
		sample, size := b.sample(c), int64(c.Bytes())
		*owners.at(c.Result) = owner{sample, size}
		for i, more := range [...]int64{allocObjects: 1, allocSpace: size, inuseObjects: 1, inuseSpace: size} {
			sample.Value[i] += more
		}
	})
	if err != nil {
		return err
	}
	return b.Write(w)
}

type profileBuilder struct {
	*profile.Profile
	source    Source
	samples   map[sampleKey]*profile.Sample
	locations map[tracker.Frame]*profile.Location
	functions map[tracker.Frame]*profile.Function
}

// sampleKey is a stack or, for a call that has none, a class of sizes.
type sampleKey struct {
	stack    trace.StackID
	sizeBits int
}

func newProfileBuilder(source Source) *profileBuilder {
	return &profileBuilder{
		Profile: &profile.Profile{
			SampleType: []*profile.ValueType{
				allocObjects: {Type: "alloc_objects", Unit: "count"}, allocSpace: {Type: "alloc_space", Unit: "bytes"},
				inuseObjects: {Type: "inuse_objects", Unit: "count"}, inuseSpace: {Type: "inuse_space", Unit: "bytes"},
			},
			PeriodType: &profile.ValueType{Type: "space", Unit: "bytes"}, Period: 1,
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
		return Frames(b.source.Stack(key.stack))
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
