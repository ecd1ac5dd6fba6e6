package lab

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/tracker"
)

// bump is the least that passes. A case adds to it, or replaces pieces of it.
const bump = `#include <string.h>
#include "mm.h"
#include "memlib.h"
/*top*/
int mm_init(void) { /*init*/ return 0; }
void *mm_malloc(size_t size) {
  /*malloc*/
  char *p = mem_sbrk(((size + 15) & ~15) + 16);
  if (p == (void *)-1) return NULL;
  *(unsigned *)p = size;
  return p + 16;
}
void mm_free(void *p) { /*free*/ }
void *mm_realloc(void *p, size_t size) {
  size_t old = *(unsigned *)((char *)p - 16);
  void *q = mm_malloc(size);
  return memcpy(q, p, old < size ? old : size);
}
`

func bumpWith(pairs ...string) map[string]string {
	return map[string]string{"mm.c": strings.NewReplacer(pairs...).Replace(bump)}
}

func with(files map[string]string, name, text string) map[string]string {
	files[name] = text
	return files
}

const teamLine = `team_t team = {"a", "b", "c", "", ""};`

func TestHabitsAreNoMistakes(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		note  string
	}{
		"CRLF and a byte-order mark": {files: bumpWith("#include <string.h>", "\ufeff#include <string.h>", "\n", "\r\n")},
		"a pointer in an int":        {files: bumpWith("/*top*/", teamLine, "p + 16", "(void *)(unsigned)(p + 16)")},
		"no declarations":            {files: bumpWith(`#include "memlib.h"`, "", "#include <string.h>", "")},
		"inline without static":      {files: bumpWith("/*top*/", "inline int zero(void) { return 0; } int (*keep)(void) = zero;", "return 0", "return keep()")},
		"its own main, and printing": {files: bumpWith("/*top*/", "int main() { return missing(); }", "/*malloc*/", `printf("%d\n", size);`)},
		"names from other handouts":  {files: bumpWith("/*top*/", "static int mm_heapsize; extern void *mem_sbrk(int); typedef unsigned long long uint64_t;")},
		"a type of its own":          {files: bumpWith("/*top*/", "typedef void *pointer;", "mm_free(void *p)", "mm_free(pointer p)")},
		"its own bool":               {files: bumpWith("/*top*/", "typedef enum { false, true } bool;")},
		"a use before a definition":  {files: bumpWith("/*init*/", "mm_free(mm_malloc(1));", "size_t size)", "uint32_t size)")},
		"free of NULL would crash":   {files: bumpWith("/*free*/", "((volatile char *)p)[-1] = 0;")},
		"a look before the heap":     {files: bumpWith("/*init*/", "((volatile char *)mem_heap_lo())[-8]; mem_reset_brk();")},
		"Penn State's names":         {files: bumpWith("mem_sbrk", "mm_sbrk", "memcpy", "mm_memcpy")},
		"the heap's usual address":   {files: bumpWith("p + 16", "(char *)0x800000000 + (unsigned)p + 16")},
		"a companion file": {files: with(with(bumpWith("/*top*/", "#include \"list.h\"\n#include \"mm_ts.c\"\n#include \"config.h\"", "/*init*/", "list_init(ALIGNMENT);"),
			"list.h", "void list_init(int);"), "list.c", "void list_init(int n) {}")},
		"names that its header changes": {files: map[string]string{"mm.c": `#include "mm.h"
			#include "memlib.h"
			#include "contracts.h"
			int mm_init(void) { return 0; }
			void *malloc(size_t size) { REQUIRES(size); return mem_sbrk((size + 8) & ~7); }
			void free(void *p) {}`}, note: "has no realloc"},
		"a checker that is a stub": {files: bumpWith("/*top*/", "bool mm_checkheap(int line) { return false; }"), note: "mm_checkheap is not used"},
		"a checker that crashes":   {files: bumpWith("/*top*/", "void mm_checkheap(int v) { if (mem_heapsize()) *(volatile int *)8 = 0; }")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := open(t, c.files, Options{})
			requireSound(t, a)
			assert.Equal(t, 64, a.bits)
			if c.note == "" {
				assert.Empty(t, a.Notes)
			} else {
				assert.Contains(t, strings.Join(a.Notes, "\n"), c.note)
			}
		})
	}
}

func TestFourBytePointersGetTheirOwnBuild(t *testing.T) {
	if !canRun32 {
		t.Skip("this needs an x86 processor")
	}
	habits := []string{"/*top*/", "#include <math.h>\n" + teamLine, "/*malloc*/", `if (log2(size) > 30) fprintf(stderr, "%zu", size);`, "return p + 16", "*(char **)(p + 12) = p; return p + 4 * sizeof(size_t)"}
	a := open(t, bumpWith(habits...), Options{})
	assert.Equal(t, 32, a.bits)
	assert.Contains(t, a.libraries, "-nostdlib", "no 32-bit library is needed")
	assert.Contains(t, a.Notes[0], "-m32")
	requireSound(t, a)

	assert.NotNil(t, test(t, open(t, bumpWith(habits...), Options{Bits: 64}), BuiltInTraces()[0]).Mistake)
	assert.Equal(t, 64, open(t, with(bumpWith(habits...), "Makefile", "mdriver: mm.o\n"), Options{}).bits, "in a 64-bit course, the habits are mistakes")
	assert.Equal(t, 32, open(t, with(bumpWith(), "Makefile", "CFLAGS = -Wall -m32\n"), Options{}).bits)
}

func TestHandoutBesideTheFileIsUsed(t *testing.T) {
	files := with(bumpWith("16", "8", "15", "7", "/*init*/", "FROM_HANDOUT;"), "mm.h", "#include <stdio.h>\n#define FROM_HANDOUT\n")
	files["memlib.h"] = "void *mem_sbrk(int incr);\n"
	files["config.h"] = "#define ALIGNMENT 16\n#define MAX_HEAP (2UL*(1<<20)) /* 2 MB */\n"
	assert.Equal(t, tracker.Misaligned, test(t, open(t, files, Options{}), parse(t, "a 0 8\n")).Mistake.Kind)

	a := open(t, files, Options{Align: 8})
	assert.Equal(t, tracker.OutOfMemory, test(t, a, parse(t, "a 0 1500000\nf 0\na 0 1500000\n")).Mistake.Kind)
	assert.Nil(t, test(t, a, parse(t, "a 0 3000000\n")).Mistake, "no allocator could serve this within the course's limit")
}

func TestGlobalsThatAreNotResetGetANote(t *testing.T) {
	a := open(t, bumpWith("/*top*/", "int starts;", "/*init*/", "if (starts++) return -1;"), Options{})
	result := test(t, a, BuiltInTraces()[0])
	require.Nil(t, result.Mistake)
	assert.Positive(t, result.Score.CallsPerSecond)
	require.Len(t, a.Notes, 1)
	assert.Contains(t, a.Notes[0], "The second time, mm_init reported that it failed")
}

func TestCS107IsRunAsItsHarnessRunsIt(t *testing.T) {
	// It counts on a segment of zeros, and on realloc never being given NULL.
	files := map[string]string{"mm.c": `#include <string.h>
		#include "allocator.h"
		static size_t *used, room;
		bool myinit(void *start, size_t size) { used = start, room = size - 8; return !*used; }
		void *mymalloc(size_t size) { return (size = (size + 7) & ~7) > room - *used ? NULL : (char *)(used + 1) + (*used += size) - size; }
		void myfree(void *p) {}
		void *myrealloc(void *p, size_t size) { return memmove(mymalloc(size), p, size); }`}
	a := open(t, files, Options{Limit: 8 << 20})
	assert.Nil(t, test(t, a, BuiltInTraces()[4]).Mistake)
	assert.Empty(t, a.Notes)

	m := test(t, a, parse(t, "a 0 9000\n"+strings.Repeat("r 0 9000\n", 1000))).Mistake
	require.NotNil(t, m)
	assert.Equal(t, tracker.Crash, m.Kind)
	assert.Contains(t, m.Message, "the end of a segment of 8.0 MiB")
	assert.LessOrEqual(t, m.Shrunk.Calls(), handful)
}

func TestPatienceIsForEachCall(t *testing.T) {
	// Together the calls take several times the patience, and each a fifth of it.
	spin := "for (clock_t end = clock() + CLOCKS_PER_SEC / 25; clock() < end;) {}"
	a := open(t, bumpWith("/*top*/", "#include <time.h>", "/*malloc*/", spin), Options{})
	a.patience = 200 * time.Millisecond
	r := a.check(&Result{Trace: parse(t, strings.Repeat("a 0 8\n", 15))})
	require.NoError(t, a.err)
	assert.Equal(t, finished, r.Verdict)
}

func TestLoopsThatEndAreNotProvedEndless(t *testing.T) {
	for name, loop := range map[string]string{
		"in a register": "for (int i = 0; i < 200000000; i++) __asm__ volatile(\"\");",
		"in a float":    "for (double x = 0; x < 1e8; x++) __asm__ volatile(\"\");",
		"in a global":   "static volatile int n; while (n < 100000000) n++;",
		"by the clock":  "for (time_t end = time(0) + 2; time(0) < end;) {}",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := open(t, bumpWith("/*top*/", "#include <time.h>", "/*malloc*/", loop), Options{})
			a.patience = time.Hour
			r := a.check(&Result{Trace: parse(t, "a 0 8\n")})
			require.NoError(t, a.err)
			assert.Equal(t, finished, r.Verdict)
		})
	}
}

func TestHangsWithNoProof(t *testing.T) {
	for _, loop := range []string{"for (volatile long n = 0;; n++) {}", "for (;;) pause();"} {
		a := open(t, bumpWith("/*free*/", loop), Options{})
		a.patience = shortPatience
		m := test(t, a, parse(t, "a 0 8\na 1 8\nf 0\n")).Mistake
		require.NotNil(t, m)
		assert.Equal(t, tracker.Hang, m.Kind)
		assert.Equal(t, 13, m.At.Top().Line)
		assert.Equal(t, 2, m.Shrunk.Calls())
	}
}

func TestFailedStart(t *testing.T) {
	for init, says := range map[string]string{"return -1;": "mm_init reported that it failed", "abort();": "mm_init called abort", "_exit(4);": "exit status 4"} {
		m := test(t, open(t, bumpWith("/*init*/", init), Options{}), BuiltInTraces()[0]).Mistake
		require.NotNil(t, m)
		assert.Contains(t, m.Message, says)
		assert.Zero(t, m.TraceLine)
	}
}

func TestFilesThatAreNoAllocators(t *testing.T) {
	for says, files := range map[string]map[string]string{
		"mm.c:5:":                bumpWith("/*init*/", "oops;"),
		"missing.h":              bumpWith("/*top*/", `#include "missing.h"`),
		"mm.c: does not link":    bumpWith("/*init*/", "missing();"),
		"not define mm_free":     bumpWith("mm_free", "release"),
		"it defines mem_sbrk":    bumpWith("/*top*/", "void *mem_sbrk(intptr_t n) { return 0; }"),
		"no such file or direct": {},
	} {
		_, err := Open(t.Context(), save(t, files), Options{})
		assert.ErrorContains(t, err, says)
	}
}
