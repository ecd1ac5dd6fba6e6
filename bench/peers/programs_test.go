package peers

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// These benchmarks run real programs alone and under each tool. One run is one
// op, so -benchtime 1x is enough for a first look.

// BenchmarkRecord sets "heapsim record" beside heaptrack. Its target is to add
// half the time that heaptrack adds, in no more memory.
func BenchmarkRecord(b *testing.B) {
	skipUnlessLinux(b)
	heapsim := buildHeapsim(b)
	warmUp(b, heapsim)
	eachProgram(b, []string{"python", "perl", "jq", "trees.c", "words.cpp"}, func(b *testing.B, name string, alone time.Duration) {
		argv, trace := program(b, name), filepath.Join(b.TempDir(), "trace")
		var heaptrack time.Duration
		b.Run("heaptrack", func(b *testing.B) {
			heaptrack = timeTool(b, alone, argv, tool(b, "heaptrack"), "-o", trace)
		})
		b.Run("heapsim", func(b *testing.B) {
			took := timeTool(b, alone, argv, heapsim, "record", "-o", trace+".gz", "--")
			reportRatio(b, took-alone, heaptrack-alone, "added/heaptrack's")
		})
	})
}

// BenchmarkRun sets a program on the simulated heap beside valgrind and
// AddressSanitizer. Its target is to be twice as fast as valgrind, and ten
// times on distances.c, which mostly computes.
func BenchmarkRun(b *testing.B) {
	skipUnlessLinux(b)
	heapsim := buildHeapsim(b)
	warmUp(b, heapsim)
	eachProgram(b, []string{"python", "trees.c", "distances.c"}, func(b *testing.B, name string, alone time.Duration) {
		argv := program(b, name)
		var valgrind time.Duration
		b.Run("valgrind", func(b *testing.B) {
			valgrind = timeTool(b, alone, argv, tool(b, "valgrind"), "--quiet", "--leak-check=full")
		})
		b.Run("asan", func(b *testing.B) {
			if filepath.Ext(name) == "" { // a built program can only have its allocator replaced
				b.Setenv("LD_PRELOAD", strings.TrimSpace(output(b, "cc", "-print-file-name=libasan.so")))
				b.Setenv("ASAN_OPTIONS", "exitcode=0")
			}
			timeTool(b, alone, program(b, name, "-fsanitize=address"))
		})
		b.Run("heapsim", func(b *testing.B) {
			reportRatio(b, valgrind, timeTool(b, alone, argv, heapsim, "run", "--"), "valgrind/this")
		})
	})
}

// eachProgram times each program alone, and then calls compare.
func eachProgram(b *testing.B, names []string, compare func(b *testing.B, name string, alone time.Duration)) {
	b.Setenv("PYTHONMALLOC", "malloc")
	for _, name := range names {
		b.Run(name, func(b *testing.B) {
			var alone time.Duration
			b.Run("alone", func(b *testing.B) { alone = timeTool(b, 0, program(b, name)) })
			compare(b, name, alone)
		})
	}
}

// program returns a workload's command, after compiling it if it is a source file.
func program(b *testing.B, name string, flags ...string) []string {
	switch name {
	case "python": // what PATH finds may be a wrapper
		python := output(b, tool(b, "python3"), "-c", "import sys; print(sys.executable, end='')")
		return []string{python, "testdata/churn.py"}
	case "perl":
		return []string{tool(b, "perl"), "-e", `for (1 .. 10) { my %h; push @{$h{$_ * 7919 % 50021}}, "$_," for 1 .. 200000 }`}
	case "jq": // larger than either tool's own process, so the peak shows what a tool adds to the program's
		return []string{tool(b, "jq"), "-n", `[range(300000) | {a: ., b: [., tostring]}] | group_by(.a % 100) | length`}
	}
	compiler := map[string]string{".c": "cc", ".cpp": "c++"}[filepath.Ext(name)]
	built := filepath.Join(b.TempDir(), "program")
	run(b, 0, append([]string{tool(b, compiler), "-g", "-O1", "-pthread", "-o", built, "testdata/" + name}, flags...))
	return []string{built}
}

// warmUp has heapsim build the library that it preloads, which it does once.
func warmUp(b *testing.B, heapsim string) {
	run(b, 0, []string{heapsim, "record", "-o", filepath.Join(b.TempDir(), "trace"), "--", "true"})
}

// timeTool runs a program under a tool's command, if one is given, and reports the slowdown.
func timeTool(b *testing.B, alone time.Duration, argv []string, command ...string) time.Duration {
	took := timeWithMemory(b, 0, slices.Concat(command, argv)...)
	reportRatio(b, took, alone, "this/alone")
	return took
}

// reportRatio says nothing if either time is missing, as when a tool is.
func reportRatio(b *testing.B, took, other time.Duration, unit string) {
	if took > 0 && other > 0 {
		b.ReportMetric(float64(took)/float64(other), unit)
	}
}
