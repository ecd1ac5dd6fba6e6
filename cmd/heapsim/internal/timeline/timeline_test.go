package timeline

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASpikeIsKept(t *testing.T) {
	var line Timeline
	for call := range 100_000 {
		if call == 50_500 {
			line.Add(8, 9)
		} else {
			line.Add(1, 2)
		}
	}
	assert.Equal(t, 64, line.Stride)
	assert.Len(t, line.Live, 100_000/64+1)
	assert.EqualValues(t, 8, line.Live[50_500/64])
	assert.Equal(t, []uint64{2, 2, 9, 2}, Narrow(line.Footprint, 4))
}

func TestAFewCallsHaveAPointEach(t *testing.T) {
	var line Timeline
	line.Add(1, 2)
	line.Add(3, 4)
	assert.Equal(t, []uint64{1, 3}, Narrow(line.Live, 64))
}
