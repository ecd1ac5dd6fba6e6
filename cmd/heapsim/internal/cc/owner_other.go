//go:build !linux

package cc

// othersCanReplace keeps the cache out of use, since only Linux runs what it holds.
func othersCanReplace(string) bool { return true }
