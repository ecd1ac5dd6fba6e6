// Package inline stands in for C's inline keyword, which Go lacks. A reader can
// skip it: inline.Do(func() { x }) means just x, and so does
// return inline.Value(func() T { x }).
//
// The allocator is written as small verbs, where dlmalloc has macros, and a call
// costs more than most of them do. Go inlines only the very smallest functions. But
// it counts a function literal as small, and inlines one that is called only once.
//
// That has two limits, which .ci/run watches. A body must stay within some twenty
// lines. And Go inlines no function into itself, so a Do cannot hold another Do, nor
// a Value another of the same type.
package inline

// Do calls body. A function that does its work in body is small enough to be inlined.
func Do(body func()) { body() }

// Value is Do for work that has a result.
func Value[T any](body func() T) T { return body() }
