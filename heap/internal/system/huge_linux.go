package system

import "golang.org/x/sys/unix"

func hostPreferHugePages(memory []byte) {
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // only a hint
}
