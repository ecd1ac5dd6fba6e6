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

	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
)

func run(t *testing.T, name string, args ...string) string {
	output, err := exec.Command(name, args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

// build compiles a program, and returns the return address that it prints.
func build(t *testing.T, source, flags string) callstack.Frame {
	if _, err := exec.LookPath("c++"); runtime.GOOS != "linux" || err != nil && os.Getenv("CI") == "" {
		t.Skip("needs Linux and c++")
	}
	compiler := map[string]string{".c": "cc", ".cpp": "c++"}[filepath.Ext(source)]
	program := filepath.Join(t.TempDir(), "callers")
	run(t, compiler, append(strings.Fields(flags), "-o", program, "testdata/"+source)...)
	offset, err := strconv.ParseUint(run(t, program), 10, 64)
	require.NoError(t, err)
	return callstack.Frame{Object: program, Offset: offset}
}

func lines(stack callstack.Stack) (all []string) {
	for _, f := range stack {
		all = append(all, f.String())
	}
	return all
}

var withInlining = []string{"testdata/callers.cpp:11 in shop::fill", "testdata/callers.cpp:14 in shop::Basket::add"}

func TestResolveFindsLinesAndInlinedCalls(t *testing.T) {
	for _, flags := range []string{"-g -O2 -fPIE -pie", "-gdwarf-4 -O2 -no-pie"} {
		assert.Equal(t, withInlining, lines(new(Resolver).Resolve(build(t, "callers.cpp", flags))), flags)
	}
}

func TestResolveFallsBackOnTheSymbolTable(t *testing.T) {
	at := build(t, "callers.cpp", "-O0")
	assert.Equal(t, []string{at.Place() + " in shop::Basket::add"}, lines(new(Resolver).Resolve(at)))
}

func TestResolveFindsAProgramThatHasMoved(t *testing.T) {
	built := build(t, "callers.cpp", "-g -O2")
	var r Resolver
	renamed := callstack.Frame{Object: "/gone/a.out", Offset: built.Offset}
	assert.Equal(t, callstack.Stack{renamed}, r.Resolve(renamed))

	require.NoError(t, r.UseBinary(built.Object))
	assert.Equal(t, withInlining, lines(r.Resolve(renamed)))
	library := callstack.Frame{Object: "/gone/libz.so.1", Offset: built.Offset}
	assert.Equal(t, callstack.Stack{library}, r.Resolve(library))
	nowhere := callstack.Frame{Object: "/gone/a.out", Offset: 1 << 40}
	assert.Equal(t, callstack.Stack{nowhere}, r.Resolve(nowhere))

	beside := Resolver{Dir: filepath.Dir(built.Object)}
	assert.Equal(t, withInlining, lines(beside.Resolve(callstack.Frame{Object: "/gone/callers", Offset: built.Offset})))
}

func TestResolveNamesAClonedFunctionAsItsSourceDoes(t *testing.T) {
	for _, flags := range []string{"-g -O2", "-O2"} {
		at := build(t, "clone.c", flags)
		assert.Equal(t, "scale", new(Resolver).Resolve(at)[0].Function, flags)
	}
}

func TestResolveFindsSourcesFromAnyFolder(t *testing.T) {
	at := build(t, "callers.cpp", "-g -O2")
	source, err := filepath.Abs("testdata/callers.cpp")
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	assert.Equal(t, source, new(Resolver).Resolve(at)[0].File)
}

func TestResolveReadsSeparateDebugFiles(t *testing.T) {
	at := build(t, "callers.cpp", "-g -O2 -Wl,--build-id=0xabcdef01")
	debug := at.Object + ".debug"
	run(t, "objcopy", "--only-keep-debug", "--compress-debug-sections", at.Object, debug)
	run(t, "objcopy", "--strip-all", "--add-gnu-debuglink="+debug, at.Object)
	assert.Equal(t, withInlining, lines(new(Resolver).Resolve(at)), "by its debug link")

	root := t.TempDir()
	require.NoError(t, os.MkdirAll(root+"/.build-id/ab", 0o755))
	require.NoError(t, os.Rename(debug, root+"/.build-id/ab/cdef01.debug"))
	usual := debugRoot
	debugRoot = root
	assert.Equal(t, withInlining, lines(new(Resolver).Resolve(at)), "by its build ID")
	debugRoot = usual

	require.NoError(t, os.Rename(build(t, "callers.cpp", "-g -O1").Object, debug))
	assert.Equal(t, []string{at.Place()}, lines(new(Resolver).Resolve(at)), "not another build's")
}

func TestTableKeepsEachBuildOfAProgramApart(t *testing.T) {
	first, second := build(t, "callers.cpp", "-g -O2"), build(t, "clone.c", "-g -O2")
	table := NewTable(new(Resolver))
	table.AddObject(1, first.Object)
	require.NoError(t, os.Rename(second.Object, first.Object))
	table.AddObject(2, first.Object)
	table.AddObject(3, "/cache/heapsim-interposer.so")

	assert.Equal(t, withInlining, lines(table.Stack([]uint64{3<<offsetBits | 0x1000, 1<<offsetBits | first.Offset})))
	assert.Equal(t, "scale", table.Stack([]uint64{2<<offsetBits | second.Offset})[0].Function)
	assert.True(t, table.IsOwn(1<<offsetBits|first.Offset))
	assert.False(t, table.IsOwn(3<<offsetBits|0x1000))

	table.AddObject(4, "/cache/heapsim-interposer.so (deleted)")
	assert.Empty(t, table.Frame(4<<offsetBits|0x1000), "the library was replaced while the program ran")
}
