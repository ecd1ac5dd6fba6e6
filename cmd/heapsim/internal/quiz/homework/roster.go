package homework

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Student is one row of a roster.
type Student struct {
	ID string // as the roster has it
	// canonical is the same however a student or a spreadsheet spells the ID:
	// in either case, and with or without leading zeros.
	canonical string
}

var (
	formattedNumber = regexp.MustCompile(`^(\d+|\d{1,3}(?:[, ]\d{3})+)(?:[.,]00?)?$`)
	roundedNumber   = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+\d+$`)
)

func newStudent(id string) (Student, error) {
	canonical := norm.NFKC.String(cases.Fold().String(id))
	if match := formattedNumber.FindStringSubmatch(canonical); match != nil {
		canonical = "0" + strings.TrimLeft(strings.NewReplacer(",", "", " ", "").Replace(match[1]), "0")
	}
	s := Student{id, canonical}
	switch {
	case id == "":
		return s, errors.New("it has no ID")
	case !utf8.ValidString(id):
		return s, fmt.Errorf("the ID %q is not in UTF-8; save the file as CSV in UTF-8", id)
	case roundedNumber.MatchString(id):
		return s, fmt.Errorf("the ID %s is a number that a spreadsheet has rounded; format the column as text", id)
	case len(s.fileName()) > 200:
		return s, fmt.Errorf("the ID %.20q... is too long to name a file", id)
	}
	return s, nil
}

var windowsDevice = regexp.MustCompile(`(?i)^(con|prn|aux|nul|(com|lpt)\pN)(\.|$)`)

// fileName returns the name of the student's sheet. What would be unsafe in it,
// on any system, is written as in a URL, so no two IDs give the same name.
func (s Student) fileName() string {
	var name strings.Builder
	for i, r := range s.ID {
		safe := unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || r == '_' || i > 0 && strings.ContainsRune("-.@+", r)
		if safe && (i > 0 || !windowsDevice.MatchString(s.ID)) {
			name.WriteRune(r)
			continue
		}
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&name, "%%%02X", b)
		}
	}
	return name.String() + ".md"
}

// idHeadings are the usual headings of a column of IDs, the likeliest first.
var idHeadings = strings.Fields(`id studentid studentnumber studentno sid idnumber netid userid uid sisuserid
	username login user email emailaddress student`)

// heading returns a cell's letters and digits, in lower case.
func heading(cell string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Digit) {
			return unicode.ToLower(r)
		}
		return -1
	}, cell)
}

// column returns the first of the headings that the row has, or -1.
func (r row) column(headings ...string) int {
	for _, want := range headings {
		if i := slices.IndexFunc(r.cells, func(cell string) bool { return want != "" && heading(cell) == heading(want) }); i >= 0 {
			return i
		}
	}
	return -1
}

// rowsAboveHeader is how many rows of titles and notes a table may start with.
const rowsAboveHeader = 10

// findHeader returns the first row that has one of the headings, or -1.
func (t *table) findHeader(headings ...string) int {
	return slices.IndexFunc(t.rows[:min(len(t.rows), rowsAboveHeader)], func(r row) bool { return r.column(headings...) >= 0 })
}

// ReadRoster reads a list of IDs, or a table with a column of them. That column
// has the heading idColumn, or if that is "" a usual one. The notes name rows
// that have no ID, such as a gradebook's row of possible points.
func ReadRoster(file string, r io.Reader, idColumn string) (students []Student, notes []error, err error) {
	t, err := readTable(file, r)
	if err != nil {
		return nil, nil, err
	}
	headings := idHeadings
	if idColumn != "" {
		headings = []string{idColumn}
	}
	var header row
	rows, column := t.rows, 0
	if at := t.findHeader(headings...); at >= 0 && (at == 0 || !t.isPlainList(at)) {
		header, rows = rows[at], rows[at+1:]
		column = header.column(headings...)
	} else if idColumn != "" {
		return nil, nil, t.errorAt(rows[0], "no column has the heading %q", idColumn)
	} else if slices.ContainsFunc(rows, func(r row) bool { return r.cell(1) != "" }) && !startsWithID.MatchString(rows[0].cell(0)) {
		return nil, nil, t.errorAt(rows[0], `no column is headed "id"; add that heading, or name the column with --id-column`)
	}

	lineOf := map[string]int{}
	for _, r := range rows {
		student, err := newStudent(r.cell(column))
		switch earlier := lineOf[student.canonical]; {
		case r.err != nil:
			return nil, nil, t.errorAt(r, "%v", r.err)
		case slices.Equal(r.cells, header.cells):
		case student.ID == "":
			notes = append(notes, t.errorAt(r, "this row has no ID, so it gets no sheet"))
		case err != nil:
			return nil, nil, t.errorAt(r, "%v", err)
		case earlier > 0:
			return nil, nil, t.errorAt(r, "the ID %q is on line %d too; case and leading zeros do not tell IDs apart", student.ID, earlier)
		default:
			students, lineOf[student.canonical] = append(students, student), r.line
		}
	}
	if len(students) == 0 {
		return nil, nil, fmt.Errorf("%s: it has no students", file)
	}
	return students, notes, nil
}

// startsWithID matches a first cell that is surely no heading and no name.
var startsWithID = regexp.MustCompile(`^\S*[\d@]\S*$`)

// isPlainList reports whether the rows up to a supposed header are single words.
// They are then IDs, one of which happens to be "sid" or "user", and no title.
func (t *table) isPlainList(header int) bool {
	return !slices.ContainsFunc(t.rows[:header+1], func(r row) bool { return len(r.cells) != 1 || strings.ContainsAny(r.cell(0), " =") })
}
