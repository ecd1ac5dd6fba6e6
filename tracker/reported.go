package tracker

import (
	"iter"
	"maps"

	"github.com/heapsim/heapsim/heap"
)

// reported keeps the bytes that reported mistakes wrote: for each, what it was
// left holding, and by which finding. Its size follows the memory that was hit,
// however many mistakes hit it.
type reported map[heap.Addr]*[reportedPerPage]reportedByte

const reportedPerPage = 512

// reportedByte has the value in its low 8 bits, and above them the finding's
// place in the list, plus 1. It is zero for a byte that no mistake wrote.
type reportedByte uint32

// notListed is the place of a finding that was ignored, or not kept.
const notListed = 1<<24 - 2

func (b reportedByte) value() byte { return byte(b) }

// pages yields the parts of the pages that cover some addresses, each with its
// address. Missing pages are made if add is set, and else skipped.
func (r reported) pages(start, end heap.Addr, add bool) iter.Seq2[heap.Addr, []reportedByte] {
	return func(yield func(heap.Addr, []reportedByte) bool) {
		for at := start; at < end; at = at/reportedPerPage*reportedPerPage + reportedPerPage {
			page := r[at/reportedPerPage]
			if page == nil && add {
				page = new([reportedPerPage]reportedByte)
				r[at/reportedPerPage] = page
			}
			if offset := at % reportedPerPage; page != nil && !yield(at, page[offset:min(reportedPerPage, offset+end-at)]) {
				return
			}
		}
	}
}

// forget drops some addresses, since they have a new use.
func (r reported) forget(start, end heap.Addr) {
	if int((end-start)/reportedPerPage) > len(r) { // a large block, so go through the pages instead
		first, last := start/reportedPerPage, (end-1)/reportedPerPage
		maps.DeleteFunc(r, func(number heap.Addr, _ *[reportedPerPage]reportedByte) bool { return first < number && number < last })
		r.forget(start, (first+1)*reportedPerPage-1)
		start = last * reportedPerPage
	}
	for _, part := range r.pages(start, end, false) {
		clear(part)
	}
}

func (r reported) at(addr heap.Addr) reportedByte {
	if page := r[addr/reportedPerPage]; page != nil {
		return page[addr%reportedPerPage]
	}
	return 0
}

// remember puts what some addresses now hold down to a finding, which may be nil.
func (t *Tracker) remember(start, end heap.Addr, cause *Finding) {
	if t.reported == nil {
		t.reported = reported{}
	}
	place := reportedByte(notListed)
	if cause != nil && cause.number > 0 {
		place = reportedByte(min(cause.number-1, notListed))
	}
	for at, part := range t.reported.pages(start, end, true) {
		for i, value := range t.mappedPrefix(at, uint64(len(part))) {
			part[i] = (place+1)<<8 | reportedByte(value)
		}
	}
}

// isReported reports whether the byte at addr still holds what a reported mistake
// left there.
func (t *Tracker) isReported(addr heap.Addr, value byte) bool {
	b := t.reported.at(addr)
	return b != 0 && b.value() == value
}

// reportedWord is isReported for a tag or a link, of which a mistake may have written
// only a part. The allocator may have changed a head's flag since. It returns that
// mistake's finding too, if it was kept.
func (t *Tracker) reportedWord(addr heap.Addr) (cause *Finding, ok bool) {
	ignored := byte(t.mem.PrevFlag)
	for i, value := range t.window(addr, t.mem.Word) {
		if b := t.reported.at(addr + heap.Addr(i)); b != 0 {
			if (b.value()^value)&^ignored != 0 {
				return nil, false
			}
			if place := int(b>>8) - 1; place < min(len(t.findings.list), notListed) {
				cause = t.findings.list[place]
			}
			ok = true
		}
		ignored = 0
	}
	return cause, ok
}
