package live

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/cc"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/preload"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/tracker"
)

func build(t *testing.T, source string, flags ...string) string {
	if _, err := exec.LookPath(cc.For(source)); err != nil && os.Getenv("CI") == "" {
		t.Skip("needs " + cc.For(source))
	}
	program := filepath.Join(t.TempDir(), "program")
	var messages strings.Builder
	require.NoError(t, cc.Build(t.Context(), &messages, program, []string{source}, append(flags, "-w", "-pthread", "-ldl")...), "%s", &messages)
	return program
}

func runWith(t *testing.T, config Config, argv ...string) (o *report.Outcome, printed string) {
	var out strings.Builder
	if config.Path, config.Argv = argv[0], argv; config.Stdout == nil {
		config.Stdout = &out
	}
	o, err := Run(t.Context(), config)
	require.NoError(t, err)
	return o, out.String()
}

var mark = regexp.MustCompile(`/\* (.*) \*/$`)

// findings names each by its kind, and by the comment that marks its line.
func findings(o *report.Outcome) (found []string) {
	var sources tracker.Sources
	for f := range o.Report.Findings() {
		text, site := string(f.Kind), f.At.Top()
		if f.Kind == tracker.Leak {
			text, site = fmt.Sprintf("%d %v", f.Block.Size, f.Block.Reach), f.Block.AllocatedAt.Top()
		}
		if match := mark.FindStringSubmatch(sources.Line(site.File, site.Line)); match != nil {
			text += " at " + match[1]
		}
		found = append(found, text)
	}
	return found
}

func flags(pairs ...string) (choices []machine.Choice) {
	for pair := range slices.Chunk(pairs, 2) {
		choices = append(choices, machine.Choice{Name: pair[0], Value: pair[1]})
	}
	return choices
}

func TestHabits(t *testing.T) {
	program := build(t, "testdata/habits.c")
	mistakes := []string{"overrun at overrun", "double-free at twice", "use-after-free", "24 lost at lose"}
	moves := []string{"overrun at shrunk", "use-after-free", "10 lost at moved"}

	for _, c := range []struct {
		habit, name      string
		config           Config
		found            []string
		status           int
		message, printed string
	}{
		{habit: "mistakes", found: mistakes},
		{habit: "mistakes", name: " on a textbook heap", config: Config{Flags: flags("allocator", "explicit")}, found: mistakes},
		{habit: "mistakes", name: " at 32 bits", config: Config{Flags: flags("bits", "32")}, found: mistakes},
		{habit: "busy_mistakes", found: mistakes},
		{habit: "moves", found: moves},
		{habit: "busy_moves", found: moves},
		{habit: "long_overrun", found: []string{"overrun at numbers"}},
		{habit: "busy_overruns", found: slices.Repeat([]string{"overrun at each"}, 200)},
		{habit: "busy_long_overrun", found: []string{"overrun"}},
		{habit: "sizes"},
		{habit: "refused", config: Config{Flags: flags("fail-at", "2", "ignore", "leak")}, printed: "ok Cannot allocate memory ok "},
		{habit: "refused", config: Config{Flags: flags("limit", "64KiB", "ignore", "leak")}, printed: "ok ok Cannot allocate memory "},

		{habit: "overflow", found: []string{"crash"}, status: 139, message: "ran out of stack"},
		{habit: "thread_overflow", found: []string{"crash"}, status: 139, message: "ran out of stack"},
		{habit: "fail_assert", found: []string{"crash at assert"}, status: 134, message: "SIGABRT", printed: "so far"},
		{habit: "killed", found: []string{"crash"}, status: 137, message: "SIGKILL"},
		{habit: "run_away", found: []string{"overrun", "crash at run away"}, status: 139, message: "far beyond"},
		{habit: "run_back", found: []string{"heap-corruption", "crash at run back"}, status: 139, message: "below the heap"},
		{habit: "follow_freed", found: []string{"crash at follow"}, status: 139},

		{habit: "roots", found: []string{"33 lost at argument", "34 lost at lose"}},
		{habit: "dead_stack", found: []string{"48 lost at lose"}},
		{habit: "exit_in_thread", found: []string{"38 lost at lose"}},
		{habit: "libc_holdings", config: Config{Reachable: true}, found: []string{"40 reachable at kept"}, printed: "-1"},

		{habit: "forks"},
		{habit: "family", found: []string{"overrun at family", "41 lost at lose", "42 lost at lose", "43 lost at lose"}},
		{habit: "raw_fork", found: []string{"44 lost at lose"}},
		{habit: "exit_while_busy"},
		{habit: "beside_slow_calls"},
		{habit: "alarms", config: Config{Flags: flags("ignore", "leak")}}, // since the jump may leave a block behind
		{habit: "exit_in_handler", status: 14},
		{habit: "starts", found: slices.Repeat([]string{"45 lost at lose"}, 4)},
	} {
		t.Run(c.habit+c.name, func(t *testing.T) {
			o, printed := runWith(t, c.config, program, c.habit)
			found := findings(o)
			if strings.HasSuffix(c.habit, "overflow") { // at the call or at the function's entry
				require.Len(t, o.Report.Mistakes, 1)
				assert.Equal(t, "recurse", o.Report.Mistakes[0].At.Top().Function)
				found[0], _, _ = strings.Cut(found[0], " ")
			}
			assert.Equal(t, c.found, found)
			assert.Equal(t, c.status, o.Program.Status)
			assert.Equal(t, c.printed, printed)
			assert.NotContains(t, strings.Join(o.Program.Notes, "\n"), " not ")
			if c.message != "" {
				assert.Contains(t, o.Report.Mistakes[len(o.Report.Mistakes)-1].Message, c.message)
			}
		})
	}

	t.Run("a signal handler is served while a copy of the process cleans up", func(t *testing.T) {
		for range 60 { // since the two meet only by chance
			o, _ := runWith(t, Config{Flags: flags("ignore", "leak")}, program, "alarms_at_exit")
			require.Empty(t, findings(o))
			require.Zero(t, o.Program.Status)
		}
	})

	t.Run("a deeply bound library", func(t *testing.T) {
		o, _ := runWith(t, Config{}, program, "deep_plugin", build(t, "testdata/plugin.c", "-shared", "-fPIC"))
		assert.Empty(t, findings(o))
		assert.Zero(t, o.Program.Status)
	})

	t.Run("the leaks of tools in front are not the user's", func(t *testing.T) {
		o, _ := runWith(t, Config{Flags: flags("fail-at", "2", "arena", "68KiB")}, "sh", "-c", program+" lose_one | sort")
		assert.Equal(t, []string{"45 lost at lose"}, findings(o))
		assert.Zero(t, o.Program.Status)
		assert.EqualValues(t, 1, o.Report.Stats.MallocCalls)
	})

	t.Run("no cache, and a space in the temporary folder", func(t *testing.T) {
		folder := filepath.Join(t.TempDir(), "a b")
		require.NoError(t, os.Mkdir(folder, 0o700))
		t.Setenv("XDG_CACHE_HOME", folder)
		t.Setenv("TMPDIR", folder)
		o, _ := runWith(t, Config{}, program, "lose_one")
		assert.Equal(t, []string{"45 lost at lose"}, findings(o))
	})

	t.Run("a wild write neither hangs heapsim nor makes it panic", func(t *testing.T) {
		for seed := range 12 {
			o, _ := runWith(t, Config{}, program, "wild_write", fmt.Sprint(seed))
			assert.NotEmpty(t, o.Program.Ending)
		}
	})

	t.Run("untouched pages stay so while leaks are sought", func(t *testing.T) {
		var before, after syscall.Rusage
		require.NoError(t, syscall.Getrusage(syscall.RUSAGE_SELF, &before))
		o, _ := runWith(t, Config{}, program, "sparse")
		require.NoError(t, syscall.Getrusage(syscall.RUSAGE_SELF, &after))
		assert.Equal(t, []string{"47 lost at lose"}, findings(o))
		assert.Less(t, int(after.Maxrss-before.Maxrss), 512<<10, "KiB")
	})

	t.Run("a stop ends the program at that call", func(t *testing.T) {
		o, printed := runWith(t, Config{Flags: flags("stop-at", "2")}, program, "refused")
		require.NotNil(t, o.Stopped)
		assert.Equal(t, "refused", o.Stopped.At.Top().Function)
		assert.Equal(t, "ok ", printed)
		assert.Empty(t, findings(o))
	})

	t.Run("a child that outlives the run is unharmed", func(t *testing.T) {
		stdin, feed, err := os.Pipe()
		require.NoError(t, err)
		output, stdout, err := os.Pipe()
		require.NoError(t, err)
		o, _ := runWith(t, Config{Program: preload.Program{Stdin: stdin, Stdout: stdout}}, program, "outlive")
		assert.Contains(t, o.Program.Notes[0], "still running")
		stdout.Close()
		_, err = feed.WriteString("\n")
		require.NoError(t, err)
		var lines []string
		for scanner := bufio.NewScanner(output); scanner.Scan(); {
			lines = append(lines, scanner.Text())
		}
		assert.Equal(t, []string{"waiting", "unharmed"}, lines)
	})
}

func TestEveryOperatorHasItsPartner(t *testing.T) {
	for _, variant := range []string{"-DPLAIN", "-DREPLACE"} {
		o, _ := runWith(t, Config{Reachable: true}, build(t, "testdata/operators.cpp", "-std=c++17", variant))
		assert.Empty(t, findings(o), variant)
		assert.Zero(t, o.Program.Status, variant)
	}
}

func TestOnlyTheSystemsFoldersHoldInstalledPrograms(t *testing.T) {
	for _, path := range []string{"/bin/ls", "/usr/local/bin/cmake", "/usr/libexec/gcc/cc1", "/usr/lib/git-core/git"} {
		assert.Regexp(t, installed, path)
	}
	for _, path := range []string{"/usr/src/app/test", "/usr/local/src/app/bin/test", "/home/ada/bin/test", "/library/test"} {
		assert.NotRegexp(t, installed, path)
	}
}

func TestNoCallIsLostInALongRunWithoutAWait(t *testing.T) {
	source := filepath.Join(t.TempDir(), "frees.c")
	require.NoError(t, os.WriteFile(source, []byte("#include <stdlib.h>\nvoid *null; int main(void) { for (int i = 0; i < 100000; i++) free(null); }"), 0o600))
	o, _ := runWith(t, Config{}, build(t, source))
	assert.EqualValues(t, 100_000, o.Report.Stats.FreeCalls)
}
