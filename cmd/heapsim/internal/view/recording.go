// Package view records a run, and makes a web page to step through it.
//
// The page knows nothing of allocators. It holds five tables (regions, chunks,
// bins, damage and words), and a recording is the changes to them:
//
//	machine.Step -> explain  -> one decision for each sentence     recorder.go
//	its events   -> the tables -> that decision's changes           tables.go
//	many calls   -> a batch: the whole tables, then the changes    batch.go
//
// Batches are gzipped one by one, so the page unpacks only the one that it is in.
// Its sources are the small modules in the web folder, which page.go puts into
// one file.
package view

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/timeline"
	"github.com/heapsim/heapsim/heap"
)

// Recording is all that the page is given. web/types.js has the same types.
type Recording struct {
	Title      string            `json:"title"`
	Settings   string            `json:"settings"`
	Sources    []source          `json:"sources,omitempty"`
	First      int               `json:"first"` // calls count from 1
	Last       int               `json:"last"`
	Format     format            `json:"format"`
	Timeline   timeline.Timeline `json:"timeline"`
	Findings   []finding         `json:"findings,omitempty"`
	Omitted    string            `json:"omitted,omitempty"`
	Verdict    string            `json:"verdict"`
	Statistics string            `json:"statistics"`
	Output     []printed         `json:"output,omitempty"`
	Fault      *fault            `json:"fault,omitempty"`
	Freed      map[int]int       `json:"freed"` // the call that freed or moved each block, by its serial number
	Batches    []packedBatch     `json:"batches,omitempty"`

	Clean bool `json:"-"` // as a report's
}

// writeJSON writes {"recording": r}, without holding any batch as text.
func (r *Recording) writeJSON(w *bufio.Writer) {
	rest := *r
	rest.Batches = nil
	start := text(`{"recording":`).value(&rest)
	fmt.Fprintf(w, `%s,"batches":[`, start[:len(start)-1])
	separator := ""
	for _, batch := range r.Batches {
		fmt.Fprintf(w, `%s{"first":%d,"packed":"`, separator, batch.First)
		encoder := base64.NewEncoder(base64.StdEncoding, w)
		_, _ = encoder.Write(batch.Packed)
		_ = encoder.Close()
		fmt.Fprintln(w, `"}`)
		separator = ","
	}
	fmt.Fprint(w, "]}}")
}

type finding struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
	Where   string `json:"where,omitempty"`
	Call    int    `json:"call"` // for a leak, the one that allocated it; 0 if unknown
	Addr    uint64 `json:"addr,omitempty"`
	place
	More  int   `json:"more,omitempty"`  // how many others are like it
	Again []int `json:"again,omitempty"` // the calls of those, where the page has them
}

// printed is what a run printed after a call, one write after another.
type printed struct {
	Call  int      `json:"call"`
	Texts []string `json:"texts"`
}

// fault is the error that ended a run.
type fault struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

// call is what the page has of a call, besides its decisions.
type call struct {
	Heading string `json:"heading"`
	place
	Site      string `json:"site,omitempty"`
	Explained bool   `json:"explained,omitempty"` // a lesson stops at such a call
	Subject   uint64 `json:"subject,omitempty"`   // an address in the chunk that it is about
	Gauges    gauges `json:"gauges"`
}

type gauges struct {
	Live      uint64 `json:"live"`
	Blocks    uint64 `json:"blocks"`
	Footprint uint64 `json:"footprint"`
}

// shownDecision is one sentence of a call's story.
type shownDecision struct {
	text     string
	mistake  bool
	about    []uint64 // chunks
	bins     []uint64
	followed []uint64 // the addresses of the trie links that it took
}

// lightUp notes a list that the decision used, unless that is -1, and a link, unless that is 0.
func (d *shownDecision) lightUp(list int, link heap.Addr) {
	if list >= 0 && !slices.Contains(d.bins, uint64(list)) {
		d.bins = append(d.bins, uint64(list))
	}
	if link != 0 {
		d.followed = append(d.followed, uint64(link))
	}
}
