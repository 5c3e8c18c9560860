//go:build linux && !386 && !arm

package files

import "golang.org/x/sys/unix"

const sysFstatat = unix.SYS_NEWFSTATAT
