//go:build !linux

package host

import "math"

func addressSpace() uint64 { return math.MaxUint64 }
