package homework

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// Marks are the result of grading.
type Marks struct {
	Unread []error // rows that could not be marked
	Notes  []error // answers that could not be understood, and other doubts

	count  int
	papers []*paper
}

// paper is one student's answers.
type paper struct {
	Student
	replies []reply // one for each exercise
	marks   []string
	score   int
	notes   []string
}

type reply struct {
	text string
	row  row // its line is 0 if there is none
}

// columns say where an answers file has what. It has either a column for each
// exercise, or a row for each, as the key does.
type columns struct {
	id               int
	ofExercise       []int
	exercise, answer int
	width            int
}

// exerciseHeading matches "3", "Q3", "Exercise 3" and "3. Which bin?".
var exerciseHeading = regexp.MustCompile(`(?i)^(?:(?:q|a|ex|question|exercise|answer|response)[ ._#-]*)?(\d{1,4})(?:$|[.:) ])`)

func exerciseNumber(cell string) (n int) {
	if match := exerciseHeading.FindStringSubmatch(cell); match != nil {
		n, _ = strconv.Atoi(match[1])
	}
	return n
}

// findColumns returns the layout of a file of answers, and the rows below its header.
func (t *table) findColumns(idColumn string, count int) (c columns, rows []row, err error) {
	at := t.findHeader(append([]string{idColumn}, idHeadings...)...)
	if at < 0 {
		return c, nil, t.errorAt(t.rows[0], `no column is headed "id"; start with a row such as id,1,2,3, or name the column with --id-column`)
	}
	header := t.rows[at]
	c = columns{
		id:       header.column(append([]string{idColumn}, idHeadings...)...),
		exercise: header.column("exercise", "question", "q"), answer: header.column("answer", "response"), width: len(header.cells),
	}
	rows = slices.DeleteFunc(t.rows[at+1:], func(r row) bool { return slices.Equal(r.cells, header.cells) })
	if c.exercise >= 0 && c.answer >= 0 {
		return c, rows, nil
	}
	columnOf := map[int]int{}
	for i, cell := range header.cells {
		if n := exerciseNumber(cell); n > 0 {
			if _, twice := columnOf[n]; twice {
				return c, nil, t.errorAt(header, "two columns are for exercise %d", n)
			}
			columnOf[n] = i
		}
	}
	for n := 1; n <= count; n++ {
		if column, ok := columnOf[n]; ok {
			c.ofExercise = append(c.ofExercise, column)
		}
	}
	if len(columnOf) != count || len(c.ofExercise) != count {
		return c, nil, t.errorAt(header, "it has %s headed with an exercise's number, but the exercises are 1 to %d; give the --count that made the sheets",
			words.Count(len(columnOf), "column"), count)
	}
	return c, rows, nil
}

// Grade marks a table of answers. If the roster is not empty, the marks are in
// its order, and an ID that it lacks is an error of that row.
func (a *Assignment) Grade(ctx context.Context, file string, r io.Reader, roster []Student, idColumn string) (*Marks, error) {
	t, err := readTable(file, r)
	if err != nil {
		return nil, err
	}
	c, rows, err := t.findColumns(idColumn, a.options.Count)
	if err != nil {
		return nil, err
	}
	m := &Marks{count: a.options.Count}
	paperOf := map[string]*paper{}
	enrol := func(student Student) {
		paperOf[student.canonical] = &paper{Student: student, replies: make([]reply, m.count)}
		m.papers = append(m.papers, paperOf[student.canonical])
	}
	for _, student := range roster {
		enrol(student)
	}
	for _, r := range rows {
		student, err := newStudent(r.cell(c.id))
		switch {
		case r.err != nil:
			err = r.err
		case err != nil:
		case len(r.cells) > c.width && slices.Max(r.cells[c.width:]) != "":
			err = errors.New("it has more cells than the header; an answer with a comma needs quotation marks")
		case paperOf[student.canonical] == nil && len(roster) > 0:
			err = fmt.Errorf("the ID %q is not on the roster", student.ID)
		case paperOf[student.canonical] == nil:
			enrol(student)
		}
		if err == nil {
			err = paperOf[student.canonical].take(r, c)
		}
		if err != nil {
			m.Unread = append(m.Unread, t.errorAt(r, "this row is not marked: %v", err))
			if p := paperOf[student.canonical]; p != nil {
				p.notes = append(p.notes, fmt.Sprintf("line %d is not marked", r.line))
			}
		}
	}
	for _, p := range m.papers {
		if err := errors.Join(a.mark(p, t, m), ctx.Err()); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// take adds a row's answers to the paper.
func (p *paper) take(r row, c columns) error {
	first, cells := 0, c.ofExercise
	if cells == nil {
		first, cells = exerciseNumber(r.cell(c.exercise))-1, []int{c.answer}
	}
	if first < 0 || first >= len(p.replies) {
		return fmt.Errorf("%q is no exercise from 1 to %d", r.cell(c.exercise), len(p.replies))
	} else if earlier := p.replies[first].row.line; earlier > 0 {
		return fmt.Errorf("%q has answered on line %d already; delete one of the two", p.ID, earlier)
	}
	for i, column := range cells {
		p.replies[first+i] = reply{r.cell(column), r}
	}
	return nil
}

func (a *Assignment) mark(p *paper, t *table, m *Marks) error {
	p.marks = make([]string, m.count)
	first := slices.IndexFunc(p.replies, func(r reply) bool { return r.text != "" })
	if first < 0 {
		p.notes = append(p.notes, "no answers")
		return nil
	}
	q, err := a.quizFor(p.Student)
	if err != nil {
		return err
	}
	for i, reply := range p.replies {
		if reply.text == "" {
			continue
		}
		switch right, unclear := q.Mark(i, reply.text); {
		case unclear != nil:
			p.marks[i] = "?"
			p.notes = append(p.notes, fmt.Sprintf("answer %d is %.60q", i+1, reply.text))
			m.Notes = append(m.Notes, t.errorAt(reply.row, "answer %d of %q, %.60q, is not %v", i+1, p.ID, reply.text, unclear))
		case right:
			p.marks[i] = "1"
			p.score++
		default:
			p.marks[i] = "0"
		}
	}
	return nil
}

// MostlyWrong reports whether so few answers are right that guessing would do as well.
func (m *Marks) MostlyWrong() bool {
	right, wrong := 0, 0
	for _, p := range m.papers {
		right, wrong = right+p.score, wrong+strings.Count(strings.Join(p.marks, ""), "0")
	}
	return wrong > 4*right
}

// Write writes the marks as CSV, a row for each student.
func (m *Marks) Write(w io.Writer) error {
	header := []string{"id", "score", "out_of"}
	for n := range m.count {
		header = append(header, fmt.Sprint("q", n+1))
	}
	rows := [][]string{append(header, "notes")}
	for _, p := range m.papers {
		rows = append(rows, slices.Concat([]string{p.ID, strconv.Itoa(p.score), strconv.Itoa(m.count)}, p.marks, []string{strings.Join(p.notes, ". ")}))
	}
	return writeTable(w, rows)
}
