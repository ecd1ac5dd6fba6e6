package lab

import (
	"fmt"
	"os"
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

// leaveOutOwnNames takes from our memlib.h what the file declares for itself.
// The header has every handout's names, so a student may have used one.
func leaveOutOwnNames(header, written string) error {
	text, err := os.ReadFile(header)
	if err != nil {
		return err
	}
	kept := slices.DeleteFunc(strings.SplitAfter(string(text), "\n"), func(line string) bool {
		match := prototypeName.FindStringSubmatch(line)
		return match != nil && strings.Contains(written, match[1]) && declares(written, match[1])
	})
	return os.WriteFile(header, []byte(strings.Join(kept, "")), 0o600)
}
