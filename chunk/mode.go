package chunk

// Mode is what is known of a [Memory] when code is compiled. Go compiles generic code
// once for each mode. So the allocator is written once, and yet the copy that usually
// runs never asks how long a word is, or whether anyone observes.
//
// Go has no constants as type parameters, so each mode is an array type, whose length
// the compiler knows.
type Mode interface{ Plain32 | Plain64 | General }

// Plain32 is the mode for words of 32 bits and no observer.
type Plain32 [32]struct{}

// Plain64 is the mode for words of 64 bits and no observer.
type Plain64 [64]struct{}

// General is the mode that is right for any memory.
type General [0]struct{}

// PlainBits returns 32 if m is in mode [Plain32], and 64 if in [Plain64]. It returns 0
// if m is observed or closed.
func (m *Memory) PlainBits() int { return m.plainBits }
