// Package style colours text for a terminal. Colour only ever adds emphasis:
// all output says the same without it.
package style

import (
	"io"
	"os"

	"github.com/fatih/color"
	"golang.org/x/term"
)

// Style paints text, or leaves it plain. The zero Style leaves it plain.
type Style struct{ on bool }

// For returns the style that suits w: colour for a terminal, unless NO_COLOR
// or TERM says otherwise.
func For(w io.Writer) Style { return Style{on: IsTerminal(w) && !color.NoColor} }

// IsTerminal reports whether a reader or a writer is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Paint returns text with the given attributes.
func (s Style) Paint(text string, attributes ...color.Attribute) string {
	if !s.on {
		return text
	}
	return color.New(attributes...).Sprint(text)
}

// Bad is for mistakes and damage.
func (s Style) Bad(text string) string { return s.Paint(text, color.FgRed, color.Bold) }

// Good is for a clean result.
func (s Style) Good(text string) string { return s.Paint(text, color.FgGreen) }

// Strong is for headings.
func (s Style) Strong(text string) string { return s.Paint(text, color.Bold) }

// Faint is for detail.
func (s Style) Faint(text string) string { return s.Paint(text, color.Faint) }

// Free is for free memory and its links.
func (s Style) Free(text string) string { return s.Paint(text, color.FgCyan) }
