//go:build linux && !amd64

package files

import "golang.org/x/sys/unix"

func limitsFileSize() bool {
	var limit unix.Rlimit
	return unix.Getrlimit(unix.RLIMIT_FSIZE, &limit) != nil || limit.Cur != unix.RLIM_INFINITY
}
