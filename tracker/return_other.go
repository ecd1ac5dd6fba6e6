//go:build !(amd64 || arm64) || !gc || purego

package tracker

// returnAddress is unknown without frame pointers, so each call unwinds the stack.
func returnAddress() uintptr { return 0 }
