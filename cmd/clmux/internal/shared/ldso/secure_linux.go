package ldso

import (
	"encoding/binary"
	"os"

	"golang.org/x/sys/unix"
)

// StartsPrivileged reports whether the kernel would set AT_SECURE if this process ran the program.
// It cannot foresee a security module such as SELinux, which may set it too.
func StartsPrivileged(program string) bool {
	user, group := os.Geteuid(), os.Getegid()
	var file unix.Stat_t
	if unix.Stat(program, &file) == nil && mayGainPrivileges(program) {
		if file.Mode&unix.S_ISUID != 0 {
			user = int(file.Uid)
		}
		if file.Mode&unix.S_ISGID != 0 && file.Mode&unix.S_IXGRP != 0 {
			group = int(file.Gid)
		}
		if os.Getuid() != 0 && grantsCapabilities(program) {
			return true
		}
	}
	return user != os.Getuid() || group != os.Getgid()
}

// mayGainPrivileges is false on a nosuid mount, and under no_new_privs.
func mayGainPrivileges(program string) bool {
	var mount unix.Statfs_t
	if unix.Statfs(program, &mount) == nil && mount.Flags&unix.ST_NOSUID != 0 {
		return false
	}
	noNewPrivileges, _ := unix.PrctlRetInt(unix.PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0)
	return noNewPrivileges != 1
}

// grantsCapabilities reports whether the file has any permitted capability.
func grantsCapabilities(program string) bool {
	// This is struct vfs_ns_cap_data, which has the two halves of the permitted set at 4 and 12.
	var data [24]byte
	_, err := unix.Getxattr(program, "security.capability", data[:])
	return err == nil && binary.LittleEndian.Uint32(data[4:])|binary.LittleEndian.Uint32(data[12:]) != 0
}
