package record

import "golang.org/x/sys/unix"

// room returns how large a file in dir may grow. A store through a mapping
// cannot fail politely, so the log must stop well before the disk is full.
func room(dir string) (uint64, error) {
	var disk unix.Statfs_t
	if err := unix.Statfs(dir, &disk); err != nil {
		return 0, err
	}
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_FSIZE, &limit); err != nil {
		return 0, err
	}
	return min(disk.Bavail*uint64(disk.Bsize)/2, limit.Cur), nil
}
