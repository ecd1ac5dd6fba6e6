// Package peers sets heapsim beside other allocators and checkers, on the same
// calls in the same run. It is a module of its own, so that what it imports
// stays out of users' builds.
//
//	cd bench/peers && go test -bench .
//
// The others need cc, c++, valgrind, heaptrack, mtrace, GNU time, Python and
// Perl. One whose tool is missing is skipped with a message.
package peers
