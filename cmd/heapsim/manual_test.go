package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/cli"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
)

const root = "../.."

var fencedBlock = regexp.MustCompile("(?ms)^```(.*?)\n(.*?)^```$")

func read(t *testing.T, name string) string {
	text, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(text)
}

func glob(t *testing.T, pattern string) []string {
	pattern, err := filepath.Abs(filepath.Join(root, pattern))
	require.NoError(t, err)
	names, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, names)
	return names
}

func pages(t *testing.T) []string { return append(glob(t, "docs/*.md"), glob(t, "README.md")...) }

// TestManual keeps the manual's examples true. What it does with a fenced block
// depends on the words after the fence:
//
//	LANGUAGE file=NAME  saves it, in a folder that also has the sample traces
//	console             runs each "$ heapsim" line, and compares what follows;
//	                    a line of "..." stands for any number of lines
//	go                  looks for it among the library's runnable examples
func TestManual(t *testing.T) {
	var examples string
	for _, name := range append(glob(t, "*/example_test.go"), glob(t, "*/*/example_test.go")...) {
		examples += read(t, name)
	}
	for _, page := range pages(t) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			folder := t.TempDir()
			require.NoError(t, os.CopyFS(folder, os.DirFS(traces)))
			require.NoError(t, os.CopyFS(filepath.Join(folder, "docs"), os.DirFS(filepath.Join(root, "docs"))))
			t.Chdir(folder)
			for _, block := range fencedBlock.FindAllStringSubmatch(read(t, page), -1) {
				info, text := block[1], block[2]
				if strings.HasPrefix(info, "c file=") {
					needCompiler(t)
				}
				if _, name, isFile := strings.Cut(info, " file="); isFile {
					if _, err := exec.LookPath("cc"); filepath.Ext(name) == ".c" && (runtime.GOOS != "linux" || err != nil && os.Getenv("CI") == "") {
						t.Skip("the rest of this page needs Linux and a C compiler")
					}
					require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
				} else if info == "console" {
					checkSession(t, text)
				} else if info == "go" {
					squeeze := func(code string) string { return strings.Join(strings.Fields(code), " ") }
					assert.True(t, strings.Contains(squeeze(examples), squeeze(text)), "no runnable example has:\n%s", text)
				}
			}
		})
	}
}

// needCompiler skips the rest of a page where C programs cannot run, except in CI.
func needCompiler(t *testing.T) {
	if _, err := exec.LookPath("cc"); (err != nil || runtime.GOOS != "linux") && os.Getenv("CI") == "" {
		t.Skip("C programs need Linux and cc")
	}
}

var (
	prompt   = regexp.MustCompile(`(?m)^\$ (?:heapsim|go run \./cmd/heapsim)\b`)
	argument = regexp.MustCompile(`'[^']*'|\S+`)
)

func checkSession(t *testing.T, session string) {
	exchanges := prompt.Split(session, -1)
	require.Empty(t, exchanges[0], "a console block starts with a heapsim command")
	for _, exchange := range exchanges[1:] {
		command, shown, _ := strings.Cut(exchange, "\n")
		args := argument.FindAllString(command, -1)
		for i, arg := range args {
			args[i] = strings.Trim(arg, "'")
		}
		var output bytes.Buffer
		cli.Main(args, strings.NewReader(""), &output, &output)

		pattern := regexp.MustCompile(`(?m)^\\\.\\\.\\\.\n`).ReplaceAllString(regexp.QuoteMeta(shown), `(?:.*\n)*`)
		if !regexp.MustCompile(`\A` + pattern + `\z`).MatchString(output.String()) {
			assert.Equal(t, shown, output.String(), "heapsim%s", command)
		}
	}
}

func TestManualListsEveryFunctionAndSetting(t *testing.T) {
	scripts, command := read(t, root+"/docs/scripts.md"), read(t, root+"/docs/command.md")
	for _, function := range script.Functions() {
		assert.True(t, strings.Contains(scripts, "`"+function.Name+"("), function.Name)
	}
	for _, setting := range machine.Table {
		assert.True(t, strings.Contains(command, "`--"+setting.Name), setting.Name)
	}
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
	for _, page := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(fencedBlock.ReplaceAllString(read(t, page), ""), -1) {
			_, err := os.Stat(filepath.Join(filepath.Dir(page), match[1]))
			assert.NoError(t, err, page)
		}
	}
}
