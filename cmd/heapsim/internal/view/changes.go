package view

import (
	"encoding/json"
	"strconv"
)

// table is one of the page's tables. web/playhead.js has them in the same order.
type table uint8

// The tables, with their keys and values.
const (
	regionTable table = iota // address: region
	chunkTable               // address: shownChunk
	binTable                 // number: how many chunks it has, while it has any
	damageTable              // address of a word: damagedWord
	wordTable                // address: word
	wroteTable               // the table of words again, for a change to point out
)

// text is JSON under construction. A page has millions of changes, and
// encoding/json would take most of the time that it takes to record them.
type text []byte

func (t text) raw(s string) text    { return append(t, s...) }
func (t text) number(n uint64) text { return strconv.AppendUint(t, n, 10) }

func (t text) quoted(s string) text {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return t.value(s)
		}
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

// changeLog is a list of changes to the tables. Each is a table, a key, and the
// new value; null deletes the key. A key is given as its difference from the one
// before, since those repeat, which halves the size of a page.
type changeLog struct {
	text  text
	count int
	key   uint64
}

// begin starts a change. The caller adds its value, and gives the result to end.
func (l *changeLog) begin(table table, key uint64) text {
	if l.count++; l.count > 1 {
		l.text = l.text.raw(",")
	}
	step := int64(key - l.key)
	l.key = key
	return text(strconv.AppendInt(append(l.text, '[', '0'+byte(table), ','), step, 10)).raw(",")
}

func (l *changeLog) end(t text) { l.text = t.raw("]") }

func (l *changeLog) remove(table table, key uint64) { l.end(l.begin(table, key).raw("null")) }

// restart begins another list.
func (l *changeLog) restart() { *l = changeLog{text: l.text[:0]} }

// moveTo appends the text so far to t, and leaves the list open.
func (l *changeLog) moveTo(t text) text {
	t, l.text = append(t, l.text...), l.text[:0]
	return t
}
