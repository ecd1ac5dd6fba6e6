//go:build !linux

package record

import "errors"

func room(string) (uint64, error) { return 0, errors.ErrUnsupported }
