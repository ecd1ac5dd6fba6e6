package trace

import (
	"errors"
	"regexp"
)

const recordInstead = "which does not list the calls; use `heapsim record`"

// foreignFiles are the things that people take for a trace, by how they start.
var foreignFiles = []struct {
	start *regexp.Regexp
	what  string
}{
	{startsWith(`version https://git-lfs`), "a Git LFS pointer, and not the file itself; run `git lfs pull`"},
	{startsWith(`\x7fELF`), "a binary file, a compiled program; `heapsim record -o FILE -- PROGRAM` makes its trace"},
	{startsWith(`PK\x03\x04`), "a binary file, a zip archive; unpack it first"},
	{startsWith(`.7zXZ\x00`), "a binary file, packed by xz; unpack it first, as only gzip is read"},
	{startsWith(`BZh\d1AY&SY`), "a binary file, packed by bzip2; unpack it first, as only gzip is read"},
	{startsWith(`\(\x{FFFD}/\x{FFFD}`), "a binary file, packed by zstd, as heaptrack's are; unpack it first, as only gzip is read"},
	{startsWith(`(?s)[^\x00]{1,100}\x00.*ustar[\x00 ]`), "a binary file, a tar archive; unpack it first"},
	{startsWith(`desc: .*\s+cmd: .*\s+time_unit: `), "a profile from valgrind's massif, " + recordInstead},
	{startsWith(`(# callgrind format|desc: I1 cache)`), "a profile from valgrind's callgrind or cachegrind, " + recordInstead},
	{startsWith(`v [[:xdigit:]]+ \d+\s+[xXI] `), "a profile from heaptrack, which heapsim does not read; use `heapsim record`"},
}

func startsWith(pattern string) *regexp.Regexp { return regexp.MustCompile(`^\s*` + pattern) }

// Foreign returns an error that names the kind of file, if head is the start of
// something well known that is neither a trace nor a script.
func Foreign(head []byte) error {
	for _, file := range foreignFiles {
		if file.start.Match(head[:min(len(head), 1024)]) {
			return errors.New("this is " + file.what)
		}
	}
	return nil
}
