package symbols

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// build compiles callers.cpp, and returns the return address that it prints.
func build(t *testing.T, flags string) Frame {
	if _, err := exec.LookPath("c++"); runtime.GOOS != "linux" || err != nil && os.Getenv("CI") == "" {
		t.Skip("needs Linux and c++")
	}
	program := filepath.Join(t.TempDir(), "callers")
	output, err := exec.Command("c++", append(strings.Fields(flags), "-o", program, "testdata/callers.cpp")...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	output, err = exec.Command(program).Output()
	require.NoError(t, err)
	offset, err := strconv.ParseUint(string(output), 10, 64)
	require.NoError(t, err)
	return Frame{Object: program, Offset: offset}
}

func lines(stack Stack) (all []string) {
	for _, f := range stack {
		all = append(all, f.String())
	}
	return all
}

var withInlining = []string{"testdata/callers.cpp:11 in shop::fill", "testdata/callers.cpp:14 in shop::Basket::add"}

func TestResolveFindsLinesAndInlinedCalls(t *testing.T) {
	for _, flags := range []string{"-g -O2 -fPIE -pie", "-gdwarf-4 -O2 -no-pie"} {
		assert.Equal(t, withInlining, lines(new(Resolver).Resolve(build(t, flags))), flags)
	}
}

func TestResolveFallsBackOnTheSymbolTable(t *testing.T) {
	at := build(t, "-O0")
	assert.Equal(t, []string{at.Place() + " in shop::Basket::add"}, lines(new(Resolver).Resolve(at)))
}

func TestResolveFindsAProgramThatHasMoved(t *testing.T) {
	built := build(t, "-g -O2")
	var r Resolver
	renamed := Frame{Object: "/gone/a.out", Offset: built.Offset}
	assert.Equal(t, Stack{renamed}, r.Resolve(renamed))

	require.NoError(t, r.UseBinary(built.Object))
	assert.Equal(t, withInlining, lines(r.Resolve(renamed)))
	library := Frame{Object: "/gone/libz.so.1", Offset: built.Offset}
	assert.Equal(t, Stack{library}, r.Resolve(library))
	nowhere := Frame{Object: "/gone/a.out", Offset: 1 << 40}
	assert.Equal(t, Stack{nowhere}, r.Resolve(nowhere))

	beside := Resolver{Dir: filepath.Dir(built.Object)}
	assert.Equal(t, withInlining, lines(beside.Resolve(Frame{Object: "/gone/callers", Offset: built.Offset})))
}

func TestUserSkipsLibraries(t *testing.T) {
	var (
		strdup = Frame{Object: "/lib/x86_64-linux-gnu/libc.so.6", Function: "strdup"}
		newOp  = Frame{Object: "./lib/libstdc++.so.6"}
		vector = Frame{Object: "./a", Function: "allocate", File: "/usr/include/c++/12/bits/new_allocator.h"}
		bare   = Frame{Object: "./a", Function: "std::vector::resize"}
		sqlite = Frame{Object: "/usr/lib/libsqlite3.so.0"}
		mine   = Frame{Object: "./libc-course/libcart.so", File: "include/cart.h"}
	)
	assert.Equal(t, 1, Stack{strdup, mine, mine}.User())
	assert.Equal(t, 3, Stack{newOp, vector, bare, mine}.User())
	assert.Equal(t, 2, Stack{strdup, sqlite, mine}.User())
	assert.Equal(t, 1, Stack{strdup, sqlite}.User())
	assert.Equal(t, 0, Stack{strdup}.User())
}
