package main

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/cli"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
			require.NoError(t, err)
			return encoded
		}
	}
	savers := map[string]func(string) string{
		"CRLF":             strings.NewReplacer("\n", "\r\n").Replace,
		"trailing spaces":  strings.NewReplacer("\n", " \t\n").Replace,
		"tabs":             strings.NewReplacer("    ", "\t").Replace,
		"byte-order mark":  func(text string) string { return "\ufeff" + text },
		"no final newline": strings.TrimSpace,
		"blank last lines": func(text string) string { return text + "\n  \n" },
		"UTF-16LE":         utf16(unicode.LittleEndian),
		"UTF-16BE":         utf16(unicode.BigEndian),
	}
	for command, clean := range map[string]string{
		"run":    "# größer\nfor i in range(2):\n    größe = malloc(5)\nfree(größe)\nfree(größe)\n",
		"replay": "# größer\na 0 5\na    1 70\nr 0 9\nf 1\n",
	} {
		run := func(text string) string {
			var output bytes.Buffer
			require.Equal(t, 1, cli.Main([]string{command, "-"}, strings.NewReader(text), &output, &output), output.String())
			return output.String()
		}
		for name, save := range savers {
			assert.Equal(t, run(clean), run(save(clean)), "%s, %s", command, name)
		}
	}
}
