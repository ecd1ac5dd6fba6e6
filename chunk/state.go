package chunk

// State is what a chunk is used for.
type State uint8

// The states of a chunk. Every allocator has Live and Binned chunks.
const (
	Live       State = iota // the user's
	Mapped                  // the user's, in a direct mapping
	Binned                  // free, and in a bin or a free list if the allocator has any
	DV                      // free, the designated victim
	Top                     // free, at the end of the newest segment
	Record                  // dlmalloc's note about a closed segment
	Fenceposts              // the end of a closed segment; not a real chunk
	Prologue                // the textbook's first block, which is never freed
	Epilogue                // the textbook's last header; not a real block
	Opaque                  // tags, padding or free space, in an allocator that does not say which
)

// IsFree reports whether malloc may hand the chunk out.
func (s State) IsFree() bool { return s == Binned || s == DV || s == Top }

func (s State) String() string {
	return [...]string{"live", "mapped", "free", "dv", "top", "record", "fenceposts", "prologue", "epilogue", "gap"}[s]
}
