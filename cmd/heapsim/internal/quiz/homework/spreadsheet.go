package homework

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

const largestTable = 64 << 20

// table is a CSV file, without its empty rows.
type table struct {
	file string
	rows []row
}

type row struct {
	line  int
	cells []string // trimmed
	err   error    // why it has no cells
}

// cell returns "" for a column that the row does not reach.
func (r row) cell(column int) string {
	if column < 0 || column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

func (t *table) errorAt(r row, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", t.file, r.line, words.Printable(fmt.Sprintf(format, args...)))
}

// readTable reads CSV with tabs, semicolons or commas, as spreadsheets save it
// in different countries. The one that gives the most rows of equal width wins.
func readTable(file string, r io.Reader) (*table, error) {
	data, err := io.ReadAll(io.LimitReader(r, largestTable+1))
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", file, err)
	case len(data) > largestTable:
		return nil, fmt.Errorf("%s: it is larger than 64 MiB", file)
	case strings.Contains(text, "\x00"):
		return nil, fmt.Errorf("%s: this is not text, or is UTF-16 without a byte-order mark; save it as CSV in UTF-8", file)
	}
	t, best := &table{file: file}, -1
	for _, separator := range "\t;," {
		rows := parse(text, separator)
		ofWidth, most := map[int]int{}, 0
		for _, r := range rows {
			if width := len(r.cells); width > 1 {
				ofWidth[width]++
				most = max(most, ofWidth[width])
			}
		}
		if most > best {
			t.rows, best = rows, most
		}
	}
	if len(t.rows) == 0 {
		return nil, fmt.Errorf("%s: it is empty", file)
	}
	return t, nil
}

// parse starts again after a line with a stray quote, which would otherwise
// take the following rows into one cell.
func parse(text string, separator rune) (rows []row) {
	for linesBefore := 0; ; {
		reader := csv.NewReader(strings.NewReader(text))
		reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
		cells, err := reader.Read()
		for ; err == nil; cells, err = reader.Read() {
			for i, cell := range cells {
				cells[i] = cleanCell(cell)
			}
			if line, _ := reader.FieldPos(0); slices.Max(cells) != "" {
				rows = append(rows, row{line: linesBefore + line, cells: cells})
			}
		}
		bad, ok := errors.AsType[*csv.ParseError](err)
		if !ok {
			return rows
		}
		linesBefore += bad.StartLine
		rows = append(rows, row{line: linesBefore, err: errors.New("its quotation marks do not pair up")})
		for range bad.StartLine {
			_, text, _ = strings.Cut(text, "\n")
		}
	}
}

var invisible = strings.NewReplacer("\ufeff", "", "\u200b", "", "\u200e", "", "\u200f", "")

// cleanCell takes off stray spaces, and the two ways of marking a cell as text.
func cleanCell(cell string) string {
	cell = strings.Join(strings.Fields(invisible.Replace(cell)), " ")
	if inner, ok := strings.CutPrefix(cell, `="`); ok && strings.Index(inner, `"`) == len(inner)-1 {
		return strings.TrimSuffix(inner, `"`)
	}
	return strings.TrimPrefix(strings.ReplaceAll(cell, ";'", ";"), "'") // as writeTable puts them
}

// writeTable writes CSV in which no cell is a formula.
func writeTable(w io.Writer, rows [][]string) error {
	for _, cells := range rows {
		for i, cell := range cells {
			// A spreadsheet that parts cells at semicolons must not find a formula after one either.
			cells[i] = formulaStart.ReplaceAllString(words.Printable(cell), "$1'$2")
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

var formulaStart = regexp.MustCompile(`(^|;)([\s"]*[-=+@])`)
