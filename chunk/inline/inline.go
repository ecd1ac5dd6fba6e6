// Package inline stands in for C's inline keyword, which Go lacks. A reader can
// skip it: inline.Do(func() { x }) means just x.
//
// The allocator is written as small verbs, where dlmalloc has macros, and a call
// costs more than most of them do. Go inlines only the very smallest functions. But
// it counts a function literal as small, and inlines one that is called only once.
package inline

// Do calls body. A function that does its work in body is small enough to be inlined.
// This does not nest: such a function stays a call if it is used inside another body.
func Do(body func()) { body() }
