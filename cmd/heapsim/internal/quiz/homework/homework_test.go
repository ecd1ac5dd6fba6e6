package homework

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/quiz"
)

// quick is an assignment without the slow step from a secret to its key.
var quick = &Assignment{quiz.Options{Count: 2, Topics: []string{"address", "merge"}}, []byte("key")}

func roster(t *testing.T, text string) []Student {
	students, _, err := ReadRoster("r.csv", strings.NewReader(text), "")
	require.NoError(t, err, text)
	return students
}

func solutions(t *testing.T, a *Assignment, id string) []quiz.Solution {
	student, err := newStudent(id)
	require.NoError(t, err)
	q, err := a.quizFor(student)
	require.NoError(t, err)
	return q.Solutions()
}

func TestRostersAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{
		"s1\ns2",
		"\r\n s1 \r\n\r\ns2\u00a0\r\n",
		"s1\rs2\r",
		"Student ID\ns1\ns2\n",
		"s1,Ada\ns2,Bo\n",
		"Name,ID\n\"Lovelace, Ada\",s1\nBo, \"s2\"\n,,\n",
		"sep=;\nName;Student-ID\nLovelace, Ada;s1\nLi, Bo;s2\n",
		"Systems, spring term\n\nname\tusername\nAda\ts1\nname\tusername\n\ts2\n",
		"Student,ID,SIS User ID\n    Points Possible,,\nAda,s1,9\nB\xf6,'s2,8\n",
	} {
		var ids []string
		for _, student := range roster(t, text) {
			ids = append(ids, student.ID)
		}
		assert.Equal(t, []string{"s1", "s2"}, ids, "%q", text)
	}
	assert.Len(t, roster(t, "ada\nsid\nbo"), 3, "a student may be called sid")
}

func TestBadRostersAreRefusedByLine(t *testing.T) {
	for text, want := range map[string]string{
		"id\nAda\nbo\nada":       `r.csv:4: the ID "ada" is on line 2 too`,
		"007\n7":                 "r.csv:2: the ID \"7\" is on line 1 too",
		"id\n1.23457E+11":        "r.csv:2: the ID 1.23457E+11 is a number that a spreadsheet has rounded",
		"id\nb\xf6":              "r.csv:2: the ID \"b\\xf6\" is not in UTF-8",
		"id\na\n\"b\nc":          "r.csv:3: its quotation marks",
		"Name,Matrikel\nAda,1":   "r.csv:1: no column is headed",
		"id\n":                   "no students",
		"":                       "it is empty",
		"PK\x03\x04\x00":         "save it as CSV",
		strings.Repeat("x", 300): "too long",
	} {
		_, _, err := ReadRoster("r.csv", strings.NewReader(text), "")
		assert.ErrorContains(t, err, want)
	}
	students, _, err := ReadRoster("r.csv", strings.NewReader("Name,Matrikel\nAda,1"), "matrikel")
	require.NoError(t, err)
	assert.Equal(t, "1", students[0].ID)
}

func TestAnyIDNamesASafeFileOfItsOwn(t *testing.T) {
	for id, want := range map[string]string{
		"a.b-c@x.edu": "a.b-c@x.edu.md", "José": "José.md", "../x": "%2E.%2Fx.md", "a/b": "a%2Fb.md", "a%2Fb": "a%252Fb.md",
		`a\b:c`: "a%5Cb%3Ac.md", "-rf": "%2Drf.md", "Con": "%43on.md", "com1.x": "%63om1.x.md", "a b": "a%20b.md",
	} {
		assert.Equal(t, want, Student{ID: id}.fileName())
	}
}

func TestSheetsFollowFromTheSecretTheIDAndTheOptions(t *testing.T) {
	first := func(secret, id string, count int) []string {
		a, err := New(secret, quiz.Options{Count: count})
		require.NoError(t, err)
		return solutions(t, a, id)[0].Calls
	}
	calls := first("secret", "0042", 1)
	assert.Equal(t, calls, first("secret", "42.0", 1))
	assert.NotEqual(t, calls, first("secret", "43", 1))
	assert.NotEqual(t, calls, first("Secret", "0042", 1))
	assert.NotEqual(t, calls, first("secret", "0042", 2), "one assignment's key must not tell of the next")
}

func grade(t *testing.T, answers string, students []Student) (*Marks, string) {
	marks, err := quick.Grade(t.Context(), "a.csv", strings.NewReader(answers), students, "")
	require.NoError(t, err, answers)
	var out strings.Builder
	require.NoError(t, marks.Write(&out))
	return marks, strings.TrimPrefix(out.String(), "id,score,out_of,q1,q2,notes\n")
}

func TestTheKeyGetsFullMarksAndHoldsNoFormula(t *testing.T) {
	dir, students := t.TempDir(), roster(t, "id,name\n=1+1,a\n@x,b\na;-2,c\n<b>`,d")
	require.NoError(t, quick.Write(t.Context(), students, dir))
	key, err := os.ReadFile(filepath.Join(dir, KeyName))
	require.NoError(t, err)
	marks, out := grade(t, string(key), students)
	assert.Empty(t, marks.Unread)
	assert.Equal(t, "'=1+1,2,2,1,1,\n'@x,2,2,1,1,\na;'-2,2,2,1,1,\n<b>`,2,2,1,1,\n", out)
	rows, err := csv.NewReader(strings.NewReader(string(key))).ReadAll()
	require.NoError(t, err)
	assert.Equal(t, "'=1+1", rows[1][0])

	sheet, err := os.ReadFile(filepath.Join(dir, "%3Cb%3E%60.md"))
	require.NoError(t, err)
	assert.Contains(t, string(sheet), "for `` <b>` ``\n")
	assert.NotRegexp(t, `(?i)seed|secret`, string(sheet))

	inKey, err := quick.ReadKey("key.csv", strings.NewReader(string(key)))
	require.NoError(t, err)
	assert.Equal(t, students, inKey)
	_, err = (&Assignment{quick.options, []byte("other")}).ReadKey("key.csv", strings.NewReader(string(key)))
	assert.ErrorContains(t, err, "another --secret")
}

func TestAnswersAsSpreadsheetsSaveThem(t *testing.T) {
	right := solutions(t, quick, "007")
	for _, format := range []string{
		"id,1,2\n007,%s,\"%s\"\n",
		"Homework 1\r\n\r\nTimestamp;Email;Q2;Student ID;Q1;\r\nnoon;x@y;%[2]s;7;'%[1]s;\r\n;;;;;\r\n",
		"ID\t1. Which address?\t2. What merges?\n7.0\t %s \t%s\n",
		"id,exercise,answer\n007,2,\"%[2]s\"\n007,1,%[1]s\n",
	} {
		_, out := grade(t, fmt.Sprintf(format, strings.ToUpper(right[0].Answer), right[1].Answer), roster(t, "007"))
		assert.Equal(t, "007,2,2,1,1,\n", out, format)
	}
}

func TestRowsThatCannotBeReadAreNamedAndTheRestMarked(t *testing.T) {
	marks, out := grade(t, "id,1,2\na,\"0x8,b\nb,0x8,F1,c\nzz,1,2\n,1,2\nc,=cmd(),\nc,1,2\nd,0x8\n", roster(t, "a\nb\nc\nd"))
	assert.Regexp(t, `^\[a.csv:2: .*quotation.* a.csv:3: .*more cells.* a.csv:4: .*not on the roster a.csv:5: .*no ID a.csv:7: .*line 6 already`, fmt.Sprint(marks.Unread))
	assert.Regexp(t, `a.csv:6: answer 1 of "c", "=cmd\(\)", is not a number`, fmt.Sprint(marks.Notes))
	assert.Equal(t, `a,0,2,,,no answers
b,0,2,,,line 3 is not marked. no answers
c,0,2,?,,"line 7 is not marked. answer 1 is ""=cmd()"""
d,0,2,0,,
`, out)

	_, err := quick.Grade(t.Context(), "a.csv", strings.NewReader("id,1,2,3\n"), nil, "")
	assert.ErrorContains(t, err, "give the --count")
}
