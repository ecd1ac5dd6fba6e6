//go:build !linux

package system

func hostPreferHugePages([]byte) {}
