package tracker

import (
	"runtime"
	"strings"

	"github.com/heapsim/heapsim/chunk/inline"
)

// callers finds the sites of Go code. Unwinding the stack costs several times
// as much as a malloc, so it is done once for each return address.
type callers struct {
	recent   [256]recentCaller
	byReturn map[uintptr]SiteID
	byStack  map[[MaxStackDepth]uintptr]SiteID
}

type recentCaller struct {
	returnAddress uintptr
	site          SiteID
}

// enter takes the lock and notes the site of the call. It must be called
// directly from the method that the user called, and that method must be
// marked go:noinline, so that the return address is in the user's code.
func (t *Tracker) enter(returnAddress uintptr) {
	if !t.enterKnown(returnAddress) {
		t.here = t.sites.unwind(returnAddress, t.options.StackDepth, 1)
	}
}

// enterKnown is enter up to where the stack has to be unwound, and reports whether
// that was spared. Unwinding is left out since each inlined frame makes it slower.
func (t *Tracker) enterKnown(returnAddress uintptr) (known bool) {
	inline.Do(func() {
		t.mu.Lock()
		if recent := t.sites.recentFor(returnAddress); recent.returnAddress == returnAddress && returnAddress != 0 {
			t.here, known = recent.site, true
		} else if t.options.Locate != nil {
			t.here, known = t.options.Locate(), true
		}
	})
	return known
}

func (c *callers) recentFor(returnAddress uintptr) *recentCaller {
	return &c.recent[returnAddress%uintptr(len(c.recent))]
}

// unwind returns the site from which the user called a method. Between is how many
// frames lie between that method and unwind.
func (s *sites) unwind(returnAddress uintptr, depth, between int) SiteID {
	if id, known := s.byReturn[returnAddress]; known {
		*s.recentFor(returnAddress) = recentCaller{returnAddress, id}
		return id
	}
	var stack [MaxStackDepth]uintptr
	ownFrames := 3 + between // with Callers, unwind and the method
	runtime.Callers(ownFrames, stack[:depth])
	id := s.stackID(&stack, depth)
	if id == 0 { // a call deferred in a panic comes from the runtime, so look further
		runtime.Callers(ownFrames, stack[:])
		return s.stackID(&stack, depth)
	}
	// They differ when the call came through one of the compiler's wrappers,
	// for a method value or a defer. Callers skips those, and the address says
	// nothing about who called.
	if depth == 1 && stack[0] == returnAddress {
		s.byReturn[returnAddress] = id
	}
	return id
}

func (s *sites) stackID(stack *[MaxStackDepth]uintptr, depth int) SiteID {
	id, known := s.byStack[*stack]
	if !known {
		if s.byStack == nil {
			s.byStack, s.byReturn = map[[MaxStackDepth]uintptr]SiteID{}, map[uintptr]SiteID{}
		}
		id = s.intern(framesOf(*stack, depth))
		s.byStack[*stack] = id
	}
	return id
}

func framesOf(stack [MaxStackDepth]uintptr, depth int) (site []Frame) {
	frames := runtime.CallersFrames(stack[:])
	for more := true; more && len(site) < depth; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if frame.Function != "" && !strings.HasPrefix(frame.Function, "runtime.") && !strings.HasPrefix(frame.Function, "testing.") {
			function := frame.Function[strings.LastIndexByte(frame.Function, '/')+1:]
			site = append(site, Frame{File: frame.File, Line: frame.Line, Function: function})
		}
	}
	return site
}
