package machine

import (
	"bytes"

	"github.com/heapsim/heapsim/tracker"
)

// doTracked makes a call through the tracker.
func (m *Machine) doTracked(c *Call, r *Result) {
	t := m.Tracker
	*r = Result{}
	switch c.Op {
	case Malloc:
		r.Ptr, r.Err = t.Malloc(c.Size)
	case Free:
		r.Err = t.Free(c.Ptr)
	case Calloc:
		r.Ptr, r.Err = t.Calloc(c.Count, c.Size)
	case Realloc:
		r.Ptr, r.Err = t.Realloc(c.Ptr, c.Size)
	case Memalign:
		r.Ptr, r.Err = t.Memalign(c.Align, c.Size)
	case Valloc:
		r.Ptr, r.Err = t.Valloc(c.Size)
	case Pvalloc:
		r.Ptr, r.Err = t.Pvalloc(c.Size)
	case Strdup:
		r.Ptr, r.Err = t.Strdup(string(c.Data))
	case IndependentCalloc:
		r.Ptrs, r.Err = t.IndependentCalloc(c.Count, c.Size)
	case IndependentComalloc:
		r.Ptrs, r.Err = t.IndependentComalloc(c.Sizes)
	case UsableSize:
		r.Number, r.Err = t.UsableSize(c.Ptr)
	case Check:
		r.Number = uint64(len(t.Check()))
	case Read:
		r.Data, r.Err = t.Read(c.Ptr, c.Size)
	case ReadPtr:
		r.Ptr, r.Err = t.ReadPtr(c.Ptr)
	case Write:
		r.Err = t.Write(c.Ptr, c.Data)
	case WritePtr:
		r.Err = t.WritePtr(c.Ptr, c.From)
	case Memset:
		r.Err = t.Memset(c.Ptr, byte(c.Value), c.Size)
	case Memcpy:
		r.Err = t.Memcpy(c.Ptr, c.From, c.Size)
	case Trim:
		if m.trim(c, r); r.Err != nil {
			t.Check() // which finds the damage, and who did it
		}
	default: // the tracker has no part in the rest
		m.doRaw(c, r)
	}
}

// StringLength returns how many bytes lie between p and the next NUL, or the
// end of mapped memory. It checks nothing.
func (m *Machine) StringLength(p tracker.Ptr) (length uint64) {
	for step := uint64(256); step > 0; {
		memory, err := m.Heap.Bytes(p.Add(int64(length)).Addr(), step)
		if err != nil {
			step /= 2
		} else if i := bytes.IndexByte(memory, 0); i >= 0 {
			return length + uint64(i)
		} else {
			length += step
		}
	}
	return length
}
