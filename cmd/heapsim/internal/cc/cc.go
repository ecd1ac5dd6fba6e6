// Package cc runs the host's C and C++ compilers.
package cc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// An Error is that of a compiler that has said for itself what is wrong.
type Error struct{ Messages, Source string }

func (e *Error) Error() string { return e.Messages + e.Source + ": does not compile" }

// For returns the compiler for a source file, "cc" or "c++", or "" if the
// name is not that of a C or C++ file.
func For(file string) string {
	switch filepath.Ext(file) {
	case ".c":
		return "cc"
	case ".cc", ".cpp", ".cxx", ".c++", ".C":
		return "c++"
	}
	return ""
}

// Build compiles and links sources into output, with debug information. The
// flags follow the sources, so they may name libraries. Warnings and errors go
// to messages as the compiler wrote them or, if that is nil, into an [Error].
func Build(ctx context.Context, messages io.Writer, output string, sources []string, flags ...string) error {
	compiler, args := "cc", []string{"-g", "-o", output}
	if slices.ContainsFunc(sources, func(source string) bool { return For(source) == "c++" }) {
		compiler = "c++"
	}
	for _, source := range sources {
		if compiler == "c++" { // which would take a C file for C++
			args = append(args, "-x", cmp.Or(map[string]string{"cc": "c", "c++": "c++"}[For(source)], "none"))
		}
		if strings.IndexAny(source, "-@") == 0 { // which would be taken for an option
			source = "./" + source
		}
		args = append(args, source)
	}
	command := exec.CommandContext(ctx, compiler, slices.Concat(args, flags)...)
	var kept strings.Builder
	command.Stdout = cmp.Or[io.Writer](messages, &kept)
	command.Stderr = command.Stdout
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) } // so that it removes its temporary files
	err := command.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); ctx.Err() != nil {
		return ctx.Err()
	} else if exited {
		return &Error{kept.String(), sources[0]}
	} else if errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("this needs a C compiler, and there is no %s in PATH; install gcc or clang", compiler)
	}
	return err
}
