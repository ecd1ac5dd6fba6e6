package view

import "github.com/heapsim/heapsim/cmd/heapsim/internal/parts"

// How the page shows each state of a chunk, and each of its parts. What is not
// common to all allocators goes by their noun: dlmalloc's, or the textbook's.

var (
	commonStates = []stateFormat{
		{quarantined, "in quarantine", "fixed"}, {loose, "in hand", "loose"}, {unknown, "unknown", "fixed"},
	}
	statesOf = map[string][]stateFormat{"chunk": {
		{"live", "live", "live"}, {inSmallBin, "small bin", "small"}, {inTreeBin, "tree bin", "tree"}, {"dv", "dv", "dv"},
		{"top", "top", "top"}, {"mapped", "mapped", "mapped"}, {"record", "record", "fixed"}, {"fenceposts", "fenceposts", "fixed"},
	}, "block": {
		{"live", "allocated", "live"}, {"free", "free", "free"}, {"gap", "gap", "top"},
		{"prologue", "prologue", "fixed"}, {"epilogue", "epilogue", "fixed"},
	}}
)

type role struct {
	Show  string `json:"show"` // tag, link, number, bytes, or before: as what the chunk before uses it for
	Note  string `json:"note"`
	Strip string `json:"strip,omitempty"` // how it is drawn in memory, if at all
}

// The roles that this package names itself.
const (
	freeSpace     = "free space"
	mappingOffset = "prev_foot: offset"
)

var (
	commonRoles = map[string]role{
		"payload":         {"bytes", "the program's bytes, in memory order", ""},
		parts.Guard:       {"bytes", "the tracker's pattern, which an overrun changes", "guard"},
		parts.Padding:     {"bytes", "room that the program did not ask for", ""},
		parts.Quarantined: {"bytes", "freed, and held back by the tracker to see if it is written to", ""},
		freeSpace:         {"bytes", "whatever was here before", ""},
	}
	rolesOf = map[string]map[string]role{"chunk": {
		"prev_foot":   {"before", "the size of the chunk before while that is free; else that chunk's last word", ""},
		mappingOffset: {"number", "how far into its mapping the chunk starts; 2.8.3 adds 1 to mark a mapping", ""},
		"head":        {"tag", "this chunk's size, and its flags", "head"},
		"fd":          {"link", "the next chunk in its ring", ""},
		"bk":          {"link", "the previous chunk in its ring", ""},
		"child[0]":    {"link", "the sizes whose tested bit is 0", ""},
		"child[1]":    {"link", "the sizes whose tested bit is 1", ""},
		"parent":      {"link", "the node above; none in a ring mate", ""},
		"index":       {"number", "the number of its tree bin", ""},
		"foot":        {"number", "the size again, in the next chunk's prev_foot", ""},
		"footer":      {"number", "a check value, in the next chunk's prev_foot", ""},
		"fencepost":   {"number", "a head that looks live, so that nothing merges past it", ""},

		"record of a closed segment": {"bytes", "where dlmalloc notes the segment's place and size", ""},
	}, "block": {
		"header":  {"tag", "this block's size, with bit 0 set while it is allocated", "head"},
		"footer":  {"tag", "a copy of the header, by which the next block finds this one", "head"},
		"next":    {"link", "the next block in its free list", ""},
		"prev":    {"link", "the previous block in its free list", ""},
		"gap":     {"number", "a tag, a link, padding or free space: only the allocator knows", ""},
		"written": {"number", "a word that the allocator has written: a tag or a link, past or present", "head"},
	}}
)
