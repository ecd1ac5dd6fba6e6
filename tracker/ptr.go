package tracker

import (
	"fmt"

	"github.com/heapsim/heapsim/heap"
)

// Ptr is an address together with the identity of the allocation that it came
// from. The zero Ptr is NULL.
type Ptr struct {
	addr   heap.Addr
	id     uint64
	slot   slot   // where the record is, which spares any search
	serial uint32 // tells apart the places that realloc has given one block
}

// At returns a pointer that is only an address, as if cast from an integer.
// It is taken to mean whichever block is there when it is used.
func At(addr heap.Addr) Ptr { return Ptr{addr: addr} }

// Outside returns a pointer into memory that is not the arena, such as a real
// program's stack. It belongs to no block, whatever its address.
func Outside(addr heap.Addr) Ptr { return Ptr{addr: addr, slot: noSlot} }

const noSlot = ^slot(0)

// IsOutside reports whether p came from [Outside].
func (p Ptr) IsOutside() bool { return p.slot == noSlot }

// isBare reports whether p came from [At].
func (p Ptr) isBare() bool { return p.id == 0 && !p.IsOutside() }

// Addr returns the address.
func (p Ptr) Addr() heap.Addr { return p.addr }

// ID returns the ID of the block that p came from, or 0 for a bare address.
func (p Ptr) ID() uint64 { return p.id }

// IsNull reports whether the address is 0.
func (p Ptr) IsNull() bool { return p.addr == 0 }

// Add returns p moved by offset bytes. It still belongs to the same block.
func (p Ptr) Add(offset int64) Ptr {
	p.addr += heap.Addr(offset)
	return p
}

// String returns the address in hexadecimal.
func (p Ptr) String() string { return p.addr.String() }

// Format prints the address, as [heap.Addr.Format] does.
func (p Ptr) Format(f fmt.State, verb rune) { p.addr.Format(f, verb) }

// foreign reports whether p came from another tracker.
func (t *Tracker) foreign(p Ptr) bool {
	return p.id != 0 && uint64(p.serial-uint32(t.firstSerial)) > t.serial-t.firstSerial
}
