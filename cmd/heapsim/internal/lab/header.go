package lab

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// What stands in for the headers of a handout that are not beside the file.

// declare notes the entry points. It returns the types that the file takes
// from its header, and a prototype for each that it calls before defining it.
func (s *source) declare(code, written string) string {
	var text strings.Builder
	if !ownBool.MatchString(code) {
		text.WriteString("#ifndef bool\n#include <stdbool.h>\n#endif\n")
	}
	if !ownIntegers.MatchString(written) {
		text.WriteString("#include <stdint.h>\n")
	}
	for _, at := range definition.FindAllStringSubmatchIndex(code, -1) {
		result, name, parameters := strings.TrimSpace(storageClass.ReplaceAllString(code[at[2]:at[3]], "")), code[at[4]:at[5]], code[at[6]:at[7]]
		if name == "malloc" || strings.Contains(result, "static") {
			continue
		}
		if s.returns[name] = result; strings.Contains(code[:at[4]], name) && !declares(code[:at[4]], name) {
			fmt.Fprintf(&text, "%s %s%s;\n", result, name, parameters)
		}
	}
	return text.String()
}

func declares(code, name string) bool {
	return regexp.MustCompile(`\b(void|char|int|long|_Bool|bool|\w+_t)[\s*]+` + name + `\b`).MatchString(code)
}

var prototypeName = regexp.MustCompile(`(\w+)\(.*\);`)

// writeHeaders writes our handout, less what the file declares for itself. Our
// memlib.h has every handout's names, so a student may have used one.
func writeHeaders(folder, written string) error {
	memlib, _ := embedded.ReadFile("handout/memlib.h")
	kept := slices.DeleteFunc(strings.SplitAfter(string(memlib), "\n"), func(line string) bool {
		match := prototypeName.FindStringSubmatch(line)
		return match != nil && strings.Contains(written, match[1]) && declares(written, match[1])
	})
	handout, _ := fs.Sub(embedded, "handout")
	stubs, _ := fs.Sub(embedded, "driver/gnu") // the one header that 32-bit code may lack
	return cmp.Or(os.CopyFS(folder, handout), os.CopyFS(filepath.Join(folder, "gnu"), stubs),
		os.WriteFile(filepath.Join(folder, "memlib.h"), []byte(strings.Join(kept, "")), 0o600))
}
