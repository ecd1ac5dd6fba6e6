package machine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/tracker"
)

func TestParseSize(t *testing.T) {
	for text, want := range map[string]uint64{"4096": 4096, "0x1000": 4096, "64KiB": 65536, "1 GB": 1e9, "010": 10, "1.5kib": 1536} {
		got, err := machine.ParseSize(text)
		assert.NoError(t, err)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "-1", "lots", "0x", "99999999999999999999", "1.5", "1,5 MB"} {
		_, err := machine.ParseSize(text)
		assert.Error(t, err, text)
	}
}

func TestRules(t *testing.T) {
	for text, want := range map[string]tracker.Rule{
		"leak":                        {Kind: tracker.Leak},
		"size=24":                     {MinSize: 24, MaxSize: 24},
		"size=1KiB-":                  {MinSize: 1024},
		"overrun, site=a.c:3,size=-9": {Kind: tracker.Overrun, Site: "a.c:3", MaxSize: 9},
	} {
		settings, err := machine.Resolve([]machine.Choice{{Name: "ignore", Value: text}})
		require.NoError(t, err)
		assert.Equal(t, []tracker.Rule{want}, settings.Ignore)
	}
}

// A wrong value must never fall back to a default.
func TestWrongSettingsAreRefused(t *testing.T) {
	for _, choice := range [][2]string{
		{"bits", "0"}, {"arena", "0"}, {"align", "12"}, {"dlmalloc", ""}, {"fit", ""}, {"fit", "snug"}, {"guard", "1GiB"},
		{"footers", "maybe"}, {"ignore", ""}, {"ignore", "leek"}, {"ignore", "leak,overrun"}, {"ignore", "line=3"}, {"colour", "on"},
	} {
		settings, err := machine.Resolve([]machine.Choice{{Name: choice[0], Value: choice[1]}})
		if err == nil {
			_, err = machine.New("t", settings)
		}
		assert.Error(t, err, "%v", choice)
	}
}
