package cc

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// othersCanReplace reports whether another user could put a file at path, as
// when HOME is /tmp and that user has made the cache first. Every folder on the
// way must belong to this user or to root.
func othersCanReplace(path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		for _, stat := range []func(string) (fs.FileInfo, error){os.Lstat, os.Stat} {
			if info, err := stat(path); err == nil && isOpenToOthers(info) {
				return true
			}
		}
	}
	return false
}

func isOpenToOthers(info fs.FileInfo) bool {
	if owner, ok := info.Sys().(*syscall.Stat_t); ok && owner.Uid != 0 && int(owner.Uid) != os.Geteuid() {
		return true
	}
	return info.Mode()&0o002 != 0 && info.Mode()&(fs.ModeSticky|fs.ModeSymlink) == 0
}
