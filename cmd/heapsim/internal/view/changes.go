package view

import (
	"encoding/json"
	"strconv"
	"strings"
)

// The tables, with their keys and values.
const (
	regionTable = "region" // address: region
	chunkTable  = "chunk"  // address: shownChunk
	binTable    = "bin"    // number: how many chunks it has, while it has any
	damageTable = "damage" // address of a word: damagedWord
	wordTable   = "word"   // address: word
	wroteTable  = "wrote"  // the table of words again, for a change to point out
)

// text is JSON under construction. A page has millions of changes, and
// encoding/json would take most of the time that it takes to record them.
type text []byte

func (t text) raw(s string) text    { return append(t, s...) }
func (t text) number(n uint64) text { return strconv.AppendUint(t, n, 10) }

func (t text) quoted(s string) text {
	if strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return t.value(s)
	}
	return t.raw(`"`).raw(s).raw(`"`)
}

// value is for what is rare. Everything here can be marshalled.
func (t text) value(v any) text {
	encoded, _ := json.Marshal(v)
	return append(t, encoded...)
}

// optional adds a number under its key, such as `,"line":`, unless it is 0.
func (t text) optional(key string, n int) text {
	if n == 0 {
		return t
	}
	return t.raw(key).number(uint64(n))
}

// list adds numbers under their key, unless there are none.
func (t text) list(key string, numbers []uint64) text {
	if len(numbers) == 0 {
		return t
	}
	t = t.raw(key).raw("[")
	for _, n := range numbers {
		t = t.number(n).raw(",")
	}
	return t[:len(t)-1].raw("]")
}

// changeLog is a list of changes to the tables. Each is a table's name, a key,
// and the new value; null deletes the key.
type changeLog struct {
	text  text
	count int
}

// begin starts a change. The caller adds its value, and gives the result to end.
func (l *changeLog) begin(table string, key uint64) text {
	if l.count++; l.count > 1 {
		l.text = l.text.raw(",")
	}
	return l.text.raw(`["`).raw(table).raw(`",`).number(key).raw(",")
}

func (l *changeLog) end(t text) { l.text = t.raw("]") }

func (l *changeLog) remove(table string, key uint64) { l.end(l.begin(table, key).raw("null")) }

// take returns the changes so far, which are valid until the next one.
func (l *changeLog) take() changeLog {
	taken := *l
	*l = changeLog{text: l.text[:0]}
	return taken
}
