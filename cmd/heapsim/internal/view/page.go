package view

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path"
	"strings"
	"text/template"
)

//go:embed web/*.html web/*.css web/*.js
var web embed.FS

// webFiles returns those that match a pattern, in order. They are embedded, so reading cannot fail.
func webFiles(pattern string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		names, _ := fs.Glob(web, "web/"+pattern)
		for _, name := range names {
			if content, _ := web.ReadFile(name); !yield(name, content) {
				return
			}
		}
	}
}

// WritePage writes the page for a recording. It needs no other file, and may
// make no request.
func (r *Recording) WritePage(w io.Writer) error {
	return writePage(w, r.writeJSON, "'none'")
}

// WritePlayground writes the page with an editor and the lessons. Package
// playground supplies its data.
func WritePlayground(w io.Writer, data any) error {
	return writePage(w, func(w *bufio.Writer) { fmt.Fprintf(w, "{\"playground\":%s}\n", text(nil).value(data)) }, "'self'")
}

// IsBuiltFrom reports whether dir, a copy of this package's source, has the page that this program has.
func IsBuiltFrom(dir fs.FS) bool {
	for name, ours := range webFiles("*") {
		if theirs, err := fs.ReadFile(dir, name); err != nil || !bytes.Equal(ours, theirs) {
			return false
		}
	}
	return true
}

// writePage puts the web folder and the data into one file. The data is the
// only part that a user has a say in, and as JSON it has no "<".
func writePage(w io.Writer, writeData func(*bufio.Writer), connectTo string) error {
	hash := sha256.New()
	out := bufio.NewWriter(hash) // which keeps the first error for Flush
	writeData(out)
	_ = out.Flush()
	page := template.Must(template.ParseFS(web, "web/page.html"))
	styles, modules := readSources()
	// The same input must give the same page, so the nonce is the data's hash,
	// which nothing in the data can contain.
	nonce := fmt.Sprintf("%x", hash.Sum(nil))
	policy := fmt.Sprintf("default-src 'none'; script-src 'nonce-%s'; style-src 'nonce-%[1]s'; img-src data:; connect-src %s; worker-src %[2]s; "+
		"base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'", nonce, connectTo)
	// The data may be large, so it goes straight to w, in place of a mark.
	const mark = "\x00"
	var frame strings.Builder
	if err := page.Execute(&frame, map[string]string{"Policy": policy, "Nonce": nonce, "Styles": styles, "Modules": modules, "Data": mark}); err != nil {
		return err
	}
	before, after, _ := strings.Cut(frame.String(), mark)
	out.Reset(w)
	fmt.Fprint(out, before)
	writeData(out)
	fmt.Fprint(out, after)
	return out.Flush()
}

// readSources returns the style sheets as one, and an import map that has each
// module as a data: URL. That is what lets modules load from a lone file.
func readSources() (styles, importMap string) {
	for _, sheet := range webFiles("*.css") {
		styles += string(sheet)
	}
	imports := map[string]string{}
	for name, module := range webFiles("*.js") {
		imports["heapsim/"+path.Base(name)] = "data:text/javascript;base64," + base64.StdEncoding.EncodeToString(module)
	}
	return styles, string(text(`{"imports":`).value(imports).raw("}"))
}
