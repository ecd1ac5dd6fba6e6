package script

import (
	"bytes"
	"fmt"
	"io"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

// Load reads the text of a script, and refuses what plainly is none.
func Load(file string, r io.Reader, limits Limits) (string, error) {
	limits = limits.withDefaults()
	text, err := io.ReadAll(io.LimitReader(r, int64(min(limits.Size, 1<<40))+1))
	switch nul := bytes.IndexByte(text, 0); {
	case err != nil:
		return "", fmt.Errorf("%s: %w", file, err)
	case trace.Foreign(text) != nil:
		return "", &Error{File: file, Cause: trace.Foreign(text).Error()}
	case nul >= 0: // Starlark would take it for the end of the file
		return "", &Error{File: file, Line: bytes.Count(text[:nul], []byte("\n")) + 1,
			Cause: "a NUL byte: this is not text, or is UTF-16 without a byte-order mark"}
	case trace.Looks(text[:min(len(text), trace.HeadSize)]):
		return "", &Error{File: file, Line: 1, Cause: "this is a trace, not a script; use `heapsim replay`"}
	case uint64(len(text)) > limits.Size:
		return "", &Error{File: file, Cause: limits.tooLarge().Error()}
	}
	return string(text), nil
}
