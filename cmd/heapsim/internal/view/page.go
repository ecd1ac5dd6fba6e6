package view

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"text/template"
)

//go:embed web/*.html web/*.css web/*.js
var web embed.FS

// Playground is what a page needs in order to edit and run scripts.
type Playground struct {
	Script   string    `json:"script"` // what the editor starts with
	Lessons  []Lesson  `json:"lessons"`
	Settings []Setting `json:"settings"`
}

// Lesson is a script in the editor's menu.
type Lesson struct {
	Name   string `json:"name"`
	Title  string `json:"title"`
	Source string `json:"source"`
}

// Setting is a field of the editor's form.
type Setting struct {
	Name     string `json:"name"`
	Argument string `json:"argument"` // "" for a switch
	Help     string `json:"help"`
	Value    string `json:"value"`
}

// WritePage writes the page for a recording. It needs no other file, and may
// make no request.
func (r *Recording) WritePage(w io.Writer) error {
	return writePage(w, map[string]any{"recording": r}, "'none'")
}

// WritePage writes the page with an editor, which posts scripts to /run.
func (s *Playground) WritePage(w io.Writer) error {
	return writePage(w, map[string]any{"playground": s}, "'self'")
}

// writePage puts the web folder and the data into one file. The data is the
// only part that a user has a say in, and as JSON it has no "<".
func writePage(w io.Writer, content any, connectTo string) error {
	data, err := json.Marshal(content)
	if err != nil {
		return err
	}
	styles, modules, err := readSources()
	if err != nil {
		return err
	}
	page, err := template.ParseFS(web, "web/page.html")
	if err != nil {
		return err
	}
	// The same input must give the same page, so the nonce is the data's hash,
	// which nothing in the data can contain.
	nonce := fmt.Sprintf("%x", sha256.Sum256(data))
	policy := fmt.Sprintf("default-src 'none'; script-src 'nonce-%s'; style-src 'nonce-%[1]s'; img-src data:; connect-src %s; "+
		"base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'", nonce, connectTo)
	return page.Execute(w, map[string]string{"Policy": policy, "Nonce": nonce, "Styles": styles, "Modules": modules, "Data": string(data)})
}

// readSources returns the style sheets as one, and an import map that has each
// module as a data: URL. That is what lets modules load from a lone file.
func readSources() (styles, importMap string, err error) {
	entries, err := fs.ReadDir(web, "web")
	if err != nil {
		return "", "", err
	}
	var sheets strings.Builder
	imports := map[string]string{}
	for _, entry := range entries {
		source, err := web.ReadFile("web/" + entry.Name())
		if err != nil {
			return "", "", err
		}
		switch path.Ext(entry.Name()) {
		case ".css":
			sheets.Write(source)
		case ".js":
			imports["heapsim/"+entry.Name()] = "data:text/javascript;base64," + base64.StdEncoding.EncodeToString(source)
		}
	}
	encoded, err := json.Marshal(map[string]any{"imports": imports})
	return sheets.String(), string(encoded), err
}
