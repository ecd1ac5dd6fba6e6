package repl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/resolve"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

func (r *repl) save(ctx context.Context, name string) error {
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() && !r.saved[name] {
		return fmt.Errorf("%s exists; `save! %[1]s` replaces it", name)
	}
	return r.replace(ctx, name)
}

func (r *repl) replace(ctx context.Context, name string) error {
	if name == "" {
		return errors.New("save needs a file, as in `save heap.star`")
	}
	source := r.session.script()
	err := files.Write(name, nil, files.Any, func(w io.Writer) error {
		_, err := io.WriteString(w, source)
		return err
	})
	if err != nil {
		return err
	}
	r.saved[name] = true
	r.note("Saved %s to %s.", words.Count(strings.Count(source, "\n"), "line"), name)
	// The script can fail where its inputs did not, since the limits now count for all of them together.
	if _, err := script.Run(ctx, name, source, script.Config{Limits: r.Limits, Out: io.Discard}); err != nil && ctx.Err() == nil {
		return fmt.Errorf("as one script, it stops at %w", err)
	}
	return nil
}

// script returns the kept inputs as a file that "heapsim run" accepts.
func (s *session) script() string {
	var body, head strings.Builder
	for _, input := range s.kept {
		fmt.Fprintln(&body, input)
	}
	for _, name := range s.undefinedIn(body.String()) {
		fmt.Fprintf(&head, "%s = None  # named below before it has a value\n", name)
	}
	if trace.Looks([]byte(body.String())) { // a first line of "42" does
		head.WriteString("heap()\n")
	}
	return head.String() + body.String()
}

var undefined = regexp.MustCompile(`^undefined: (\S+)`)

// undefinedIn returns the names that a prompt lets pass, in code that never
// ran, and a whole script does not.
func (s *session) undefinedIn(source string) (names []string) {
	parsed, err := script.Dialect.Parse(file, source, 0)
	if err == nil {
		err = resolve.File(parsed, s.builtins.Has, s.builtins.Has)
	}
	faults, _ := errors.AsType[resolve.ErrorList](err)
	for _, fault := range faults {
		if match := undefined.FindStringSubmatch(fault.Msg); match != nil {
			names = append(names, match[1])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
