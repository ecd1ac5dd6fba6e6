// Package shared is memory that heapsim shares with another process, and a way
// to wait on a word of it. It works on Linux only.
package shared

import "os"

// Memory is a file that lives in memory, and heapsim's mapping of it. It
// starts as zeros, and only the pages that are touched take room.
type Memory struct {
	File  *os.File // for the other process to map
	Bytes []byte
}
