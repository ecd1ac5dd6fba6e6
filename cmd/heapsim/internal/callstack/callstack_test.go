package callstack

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestUserSkipsLibraries(t *testing.T) {
	var (
		strdup = Frame{Object: "/lib/x86_64-linux-gnu/libc.so.6", Function: "strdup"}
		newOp  = Frame{Object: "./lib/libstdc++.so.6"}
		vector = Frame{Object: "./a", Function: "allocate", File: "/usr/include/c++/12/bits/new_allocator.h"}
		bare   = Frame{Object: "./a", Function: "std::vector::resize"}
		sqlite = Frame{Object: "/usr/lib/libsqlite3.so.0"}
		vendor = Frame{Object: "/opt/zip/libzip.so.5", Function: "zip_open"}
		mine   = Frame{Object: "./libc-course/libcart.so", File: "include/cart.h"}
	)
	assert.Equal(t, 1, Stack{strdup, mine, mine}.User())
	assert.Equal(t, 3, Stack{newOp, vector, bare, mine}.User())
	assert.Equal(t, 2, Stack{strdup, sqlite, mine}.User())
	assert.Equal(t, 2, Stack{strdup, vendor, mine}.User())
	assert.Equal(t, 1, Stack{sqlite, vendor}.User())
	assert.Equal(t, 1, Stack{strdup, sqlite}.User())
	assert.Equal(t, 1, Stack{{Offset: 0x7000}, mine}.User())
	assert.Equal(t, 0, Stack{strdup}.User())
}

func TestShortPathShortensOnlyWhatLiesBelow(t *testing.T) {
	here := t.TempDir()
	t.Chdir(here)
	assert.Equal(t, filepath.Join("src", "a.c"), ShortPath(filepath.Join(here, "src", "a.c")))
	assert.Equal(t, here+"2/a.c", ShortPath(here+"2/a.c"))
	assert.Equal(t, "../a.c", ShortPath("../a.c"))
	t.Chdir("/")
	assert.Equal(t, "/usr/include/stdlib.h", ShortPath("/usr/include/stdlib.h"))
}
