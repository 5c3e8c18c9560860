package limits

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

type resource struct {
	number     int
	flag, name string
	unit       string
	scale      uint64
	// ample is a value that troubles no driver.
	ample uint64
}

const ampleCount = 1000

// The table needs no initialisation at run time, so it can be read while Go's runtime starts.
var resources = [...]resource{
	{unix.RLIMIT_AS, "-v", "address space", " MiB", 1 << 20, unix.RLIM_INFINITY},
	{unix.RLIMIT_DATA, "-d", "data", " MiB", 1 << 20, unix.RLIM_INFINITY},
	{unix.RLIMIT_STACK, "-s", "the stack", " KiB", 1 << 10, 1 << 20},
	{unix.RLIMIT_FSIZE, "-f", "a file's size", " KiB", 1 << 10, unix.RLIM_INFINITY},
	{unix.RLIMIT_NOFILE, "-n", "the number of open files", "", 1, ampleCount},
	{unix.RLIMIT_NPROC, "-u", "the number of threads", "", 1, ampleCount},
}

func (r *resource) read() (limit unix.Rlimit, isTight bool) {
	err := unix.Getrlimit(r.number, &limit)
	return limit, err == nil && limit.Cur < r.ample
}

func (r *resource) appendText(text []byte, value uint64) []byte {
	text = append(append(text, r.name...), " is limited to "...)
	text = append(strconv.AppendUint(text, value/r.scale, 10), r.unit...)
	return append(append(append(text, " (ulimit "...), r.flag...), ')')
}

// OpenFiles returns the limit on open files that the tool began with if that is low, or else 0.
// Go raises its own at once, and tells the old one only to the programs that it starts.
var OpenFiles = sync.OnceValue(func() uint64 {
	output, _ := exec.Command("/bin/sh", "-c", "ulimit -S -n").Output() // With no shell, it goes unseen.
	if count, err := strconv.ParseUint(strings.TrimSpace(string(output)), 10, 64); err == nil && count < ampleCount {
		return count
	}
	return 0
})

// HasLittleAddressSpace reports whether ulimit -v is set.
func HasLittleAddressSpace() bool {
	_, isTight := resources[0].read()
	return isTight
}

// Tight returns the limits of this process that may be too low for a driver.
func Tight() []Limit {
	var tight []Limit
	for _, r := range resources {
		value, isTight := r.read()
		if r.number == unix.RLIMIT_NOFILE && OpenFiles() != 0 {
			value.Cur, isTight = OpenFiles(), true
		}
		if !isTight {
			continue
		}
		limit := Limit{Flag: r.flag, Text: string(r.appendText(nil, value.Cur))}
		switch {
		case value.Max >= r.ample || !mayRaiseHardLimits():
			// Go leaves its limit on open files one below the hard one.
			if value.Cur+1 < value.Max {
				limit.Raise = fmt.Sprintf(`ulimit -S %s "$(ulimit -H %s)"`, r.flag, r.flag)
			}
		case r.ample == unix.RLIM_INFINITY:
			limit.Raise = "ulimit " + r.flag + " unlimited"
		default:
			limit.Raise = fmt.Sprintf("ulimit %s %d", r.flag, r.ample/r.scale)
		}
		tight = append(tight, limit)
	}
	return tight
}

func mayRaiseHardLimits() bool {
	var data [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &data[0])
	return err == nil && data[0].Effective&(1<<unix.CAP_SYS_RESOURCE) != 0
}

// Prepare is for a child that is about to load drivers. It does what Raise would for the limits with these flags.
// As far as it may, it also gives back the address space that Go has taken, which a C program would have,
// and takes on what OpenFiles gave.
func Prepare(flags []string, openFiles uint64) {
	for _, r := range resources {
		value, isTight := r.read()
		switch {
		case r.number == unix.RLIMIT_NOFILE && openFiles != 0 && !slices.Contains(flags, r.flag):
			_ = unix.Setrlimit(r.number, &unix.Rlimit{Cur: openFiles, Max: value.Max}) // Anyone may.
		case !isTight:
		case slices.Contains(flags, r.flag):
			if value.Max >= r.ample || unix.Setrlimit(r.number, &unix.Rlimit{Cur: r.ample, Max: r.ample}) != nil {
				_ = unix.Setrlimit(r.number, &unix.Rlimit{Cur: value.Max, Max: value.Max}) // Anyone may.
			}
		case r.number == unix.RLIMIT_AS:
			var pages uint64
			usage, _ := os.ReadFile("/proc/self/statm")
			_, _ = fmt.Sscan(string(usage), &pages) // Without /proc, nothing is given back.
			value.Cur = min(value.Cur+pages*uint64(os.Getpagesize()), value.Max)
			_ = unix.Setrlimit(r.number, &value)
		}
	}
}
