package machine

import "errors"

// ErrLimit matches the reason for ending a run that has passed a limit, whether
// the limit is its driver's or a watcher's.
var ErrLimit = errors.New("a limit")
