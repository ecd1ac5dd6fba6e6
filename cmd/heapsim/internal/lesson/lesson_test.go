package lesson

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
)

func textOf(t *testing.T, l Lesson, flags ...machine.Choice) string {
	t.Helper()
	reading, err := l.Run(t.Context(), flags, style.Style{})
	require.NoError(t, err)
	require.False(t, reading.Failed, reading.Text)
	return reading.Text
}

func find(t *testing.T, name string) Lesson {
	t.Helper()
	l, found := Find(name)
	require.True(t, found, name)
	return l
}

func TestEachLessonIsTrueAndFitsATerminal(t *testing.T) {
	course := All()
	for i, l := range course {
		t.Run(l.Name, func(t *testing.T) {
			text := textOf(t, l)
			for _, flags := range l.Variants() {
				assert.NotEqual(t, text, textOf(t, l, flags...))
			}
			assert.Contains(t, l.Source, "expect(")
			assert.Contains(t, text, "\n"+questionMark)
			assert.NotRegexp(t, `(?m)^line \d+`, text)
			if i+1 < len(course) {
				assert.True(t, strings.HasSuffix(text, "Next: heapsim lesson "+course[i+1].Name+"\n"))
			}
			for line := range strings.SplitSeq(text, "\n") {
				assert.LessOrEqual(t, style.Width(line), style.Columns, line)
			}
		})
	}
}

func TestALessonMakesMistakesOnlyIfItSaysSo(t *testing.T) {
	for _, l := range All() {
		var out strings.Builder
		in, err := script.New(l.File, script.Config{Out: &out})
		require.NoError(t, err)
		require.NoError(t, in.Run(t.Context(), l.Source))
		assert.Equal(t, strings.Contains(out.String(), "mistakes on purpose"), !in.Finish().Clean(), l.Name)
		require.NoError(t, in.Close())
	}
}

func TestReleasedNamesAreKept(t *testing.T) {
	for name := range strings.FieldsSeq("chunks sizes merging smallbins dv treebins realloc top mappings segments fragmentation mistakes overrun guards") {
		find(t, name)
	}
}

// A script has one heap, so no expect can hold a table of several.
func TestTablesOfMinimumBlockSizes(t *testing.T) {
	row := regexp.MustCompile(`(?m)^    (--.*?)  .* (\d+)$`)
	rows := row.FindAllStringSubmatch(textOf(t, find(t, "minimum"))+textOf(t, find(t, "explicit")), -1)
	require.Len(t, rows, 7)
	for _, row := range rows {
		settings, err := machine.Resolve([]machine.Choice{{Name: "allocator", Value: "implicit"}}, flagsIn(row[1]))
		require.NoError(t, err)
		m, err := machine.New("t", settings)
		require.NoError(t, err)
		assert.Equal(t, row[2], strconv.FormatUint(m.Heap.Layout().MinSize, 10), row[1])
		require.NoError(t, m.Close())
	}
}

func TestFlagsThatChangeALessonAreRefused(t *testing.T) {
	for _, l := range All() {
		for _, flags := range []string{"--align 64", "--allocator explicit --fit worst --grow 64"} {
			_, err := l.Run(t.Context(), flagsIn(flags), style.Style{})
			require.Error(t, err, "%s %s", l.Name, flags)
			assert.Regexp(t, "would be false|does not run", err.Error())
		}
	}
	chunks := find(t, "chunks")
	assert.Equal(t, textOf(t, chunks), textOf(t, chunks, flagsIn("--bits 32 --arena 4MiB")...))
	assert.Contains(t, textOf(t, find(t, "realloc"), flagsIn("--guard 0 --dlmalloc 2.8.6")...), "this version, 2.8.6, does")
}

func TestFlagsThatCannotWorkGiveTheirCause(t *testing.T) {
	for flags, cause := range map[string]string{"--bits 7": "32 or 64", "--footers": "means nothing to the allocator implicit"} {
		_, err := find(t, "headers").Run(t.Context(), flagsIn(flags), style.Style{})
		require.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error(), "heapsim run")
	}
}

func TestAVariantMayHaveSwitches(t *testing.T) {
	l := New("t.star", "# T\n# Also true with --footers and --bits 64\n# Also true with --mmap=false --footers\n# Also true with care\nprint(malloc(1) - malloc(8))\n")
	assert.Equal(t, [][]machine.Choice{
		{{Name: "footers", Value: "true"}, {Name: "bits", Value: "64"}}, {{Name: "mmap", Value: "false"}, {Name: "footers", Value: "true"}},
	}, l.Variants())
	assert.NotEqual(t, textOf(t, l), textOf(t, l, flagsIn("--bits=64 --footers=true")...))
}

func TestAFailedExpectIsReportedWithoutTheFindings(t *testing.T) {
	reading, err := New("t.star", "p = malloc(1)\nprint('wait until line 1')\nexpect(False)\n").Run(t.Context(), nil, style.Style{})
	require.NoError(t, err)
	assert.Contains(t, reading.Text, "expect failed")
	assert.NotContains(t, reading.Text, "malloc")
}

func TestALineThatIsMentionedIsQuoted(t *testing.T) {
	text := textOf(t, New("t.star", "# Title\np = malloc(1)\nfree(p)\nexplain(1)\nfree(p)\n"))
	assert.True(t, strings.HasPrefix(text, "Title\n\nfree(p)\n"), text)
	assert.True(t, strings.HasSuffix(text, "\n  (line 2 is p = malloc(1))\n"), text)
}

func TestOnlyTheCoursesOwnProgramsAreRun(t *testing.T) {
	const text = "Prose\n\n  // a.c\n  int x;\n\n  int y;\n\n  $ heapsim a.c\n  saved\n\n  ...\n\nMore\n"
	showListing := func(dir string, args []string) (string, error) {
		source, err := os.ReadFile(filepath.Join(dir, args[0]))
		return string(source), err
	}
	builtIn := Lesson{Number: 1}
	assert.Contains(t, builtIn.RunPrograms(text, showListing), "  $ heapsim a.c\n  // a.c\n  int x;\n\n  int y;\n\nMore\n")
	assert.Equal(t, text, New("mine.star", "").RunPrograms(text, showListing))

	fallback := builtIn.RunPrograms(text, func(string, []string) (string, error) { return "", errors.New("no cc") })
	assert.Contains(t, fallback, "cannot be run here: no cc\n")
	assert.Contains(t, fallback, "  $ heapsim a.c\n  saved\n")
}
