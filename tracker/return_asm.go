//go:build (amd64 || arm64) && gc && !purego

package tracker

// returnAddress returns where its caller will return to. Go keeps frame
// pointers on these machines, so that is one load from the caller's own frame.
// The value is only compared, never followed.
func returnAddress() uintptr
