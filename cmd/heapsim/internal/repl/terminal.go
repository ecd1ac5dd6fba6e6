package repl

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/peterh/liner"
	"go.starlark.net/starlark"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
)

// terminal reads lines with editing, completion and history.
type terminal struct {
	editor     *liner.State
	session    *session
	history    string         // the file, or "" if there is no place for one
	interrupts chan os.Signal // so that a Ctrl-C between two inputs ends nothing
}

// openTerminal does without a history that it cannot read or write.
func openTerminal(s *session) *terminal {
	t := &terminal{editor: liner.NewLiner(), session: s, interrupts: make(chan os.Signal, 1)}
	signal.Notify(t.interrupts, os.Interrupt)
	t.editor.SetCtrlCAborts(true)
	t.editor.SetMultiLineMode(true)
	t.editor.SetTabCompletionStyle(liner.TabPrints)
	t.editor.SetWordCompleter(func(line string, cursor int) (string, []string, string) {
		runes := []rune(line)
		head, choices := complete(string(runes[:cursor]), s.Names())
		return head, choices, string(runes[cursor:])
	})
	if cache, err := os.UserCacheDir(); err == nil && os.MkdirAll(filepath.Join(cache, "heapsim"), 0o700) == nil {
		t.history = filepath.Join(cache, "heapsim", "history")
	}
	if saved, err := os.Open(t.history); err == nil {
		defer saved.Close()
		_, _ = t.editor.ReadHistory(saved)
	}
	return t
}

func (t *terminal) close() {
	signal.Stop(t.interrupts)
	_ = t.editor.Close()
}

// readLine prompts with the line's number in the script, which findings name.
func (t *terminal) readLine(lines int) (string, error) {
	prompt := fmt.Sprintf("%s:%d> ", file, t.session.lines+1)
	if lines > 0 {
		prompt = fmt.Sprintf("%*s", len(prompt), "... ")
	}
	line, err := t.editor.Prompt(prompt)
	switch {
	case errors.Is(err, liner.ErrPromptAborted):
		return "", errDiscarded
	case errors.Is(err, io.EOF):
		fmt.Println()
	case strings.TrimSpace(line) != "":
		t.remember(line)
	}
	return line, err
}

// remember saves the history at once, since a window may be closed at any time.
func (t *terminal) remember(line string) {
	t.editor.AppendHistory(line)
	if t.history != "" {
		_ = files.Write(t.history, nil, files.Any, func(w io.Writer) error {
			_, err := t.editor.WriteHistory(w)
			return err
		})
	}
}

var lastWord = regexp.MustCompile(`(?:(\w*)(\.))?(\w*)$`)

// complete returns the text before the word being typed, and what the word may
// become. At the start of a line, Tab indents.
func complete(typed string, names starlark.StringDict) (head string, choices []string) {
	if strings.TrimSpace(typed) == "" {
		return typed, []string{"    "}
	}
	match := lastWord.FindStringSubmatch(typed)
	owner, dotted, word := match[1], match[2] != "", match[3]
	head = strings.TrimSuffix(typed, word)
	if value, ok := names[owner].(starlark.HasAttrs); ok {
		choices = slices.Clone(value.AttrNames())
	} else if !dotted {
		for name, value := range names {
			if _, ok := value.(starlark.Callable); ok && head != "help " {
				name += "("
			}
			choices = append(choices, name)
		}
	}
	for _, c := range commands() {
		if c.help != "" && (head == "" || head == ":" || head == "help ") {
			choices = append(choices, c.name)
		}
	}
	choices = slices.DeleteFunc(choices, func(choice string) bool { return !strings.HasPrefix(choice, word) })
	slices.Sort(choices)
	return head, slices.Compact(choices)
}
