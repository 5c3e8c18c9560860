package limits

import (
	"errors"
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
	// ample is a value that is high enough for any driver.
	ample uint64
	// needed is the lowest value under which the tool itself runs reliably.
	needed uint64
}

const ampleCount = 1000

var resources = [...]resource{
	{unix.RLIMIT_AS, "-v", "address space", " MiB", 1 << 20, unix.RLIM_INFINITY, 2 << 30},
	{unix.RLIMIT_DATA, "-d", "data", " MiB", 1 << 20, unix.RLIM_INFINITY, 256 << 20},
	{unix.RLIMIT_STACK, "-s", "the stack", " KiB", 1 << 10, 1 << 20, 0},
	{unix.RLIMIT_FSIZE, "-f", "a file's size", " KiB", 1 << 10, unix.RLIM_INFINITY, 0},
	{unix.RLIMIT_NOFILE, "-n", "the number of open files", "", 1, ampleCount, 16},
	{unix.RLIMIT_NPROC, "-u", "the number of threads", "", 1, ampleCount, 16},
}

func (r *resource) read() (limit unix.Rlimit, isTight bool) {
	err := unix.Getrlimit(r.number, &limit)
	return limit, err == nil && limit.Cur < r.ample
}

func (r *resource) amount(value uint64) string { return strconv.FormatUint(value/r.scale, 10) + r.unit }

func (r *resource) describe(value uint64) string {
	return fmt.Sprintf("%s is limited to %s (ulimit %s)", r.name, r.amount(value), r.flag)
}

// Check returns an error that names each limit which is too low for the tool itself. Call it before any work:
// Go's runtime ends the process with a crash dump when it is refused memory, a thread or a descriptor for its poller.
func Check() error {
	var errs []error
	for _, r := range resources {
		if r.number == unix.RLIMIT_NPROC && os.Getuid() == 0 { // The kernel does not apply this limit to root.
			continue
		}
		value, isTight := r.read()
		// Go has already raised its soft limit on open files to one below the hard limit, which is the one to name.
		if r.number == unix.RLIMIT_NOFILE {
			value.Cur = value.Max
		}
		if isTight && value.Cur < r.needed {
			errs = append(errs, fmt.Errorf("%s, and the tool needs %s", r.describe(value.Cur), r.amount(r.needed)))
		}
	}
	return errors.Join(errs...)
}

// OpenFiles returns the soft limit on open files that the tool was started with if that is low, or else 0.
// Go raises this limit at start-up and restores it only in the programs that it starts, so a shell is asked for it.
var OpenFiles = sync.OnceValue(func() uint64 {
	output, _ := exec.Command("/bin/sh", "-c", "ulimit -S -n").Output() // Without a shell, a low limit is not noticed.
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
		limit := Limit{Flag: r.flag, Text: r.describe(value.Cur)}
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

// Prepare sets the limits of a child that is about to load drivers. It raises those with the given flags, as Limit.Raise would.
// The rest become what a C program would have: the limit on open files is lowered to openFiles, unless that is 0,
// and the limit on address space grows by what Go's runtime has taken, as far as the hard limit allows.
func Prepare(flags []string, openFiles uint64) {
	for _, r := range resources {
		value, isTight := r.read()
		switch {
		case r.number == unix.RLIMIT_NOFILE && openFiles != 0 && !slices.Contains(flags, r.flag):
			_ = unix.Setrlimit(r.number, &unix.Rlimit{Cur: openFiles, Max: value.Max}) // This needs no privilege.
		case !isTight:
		case slices.Contains(flags, r.flag):
			if value.Max >= r.ample || unix.Setrlimit(r.number, &unix.Rlimit{Cur: r.ample, Max: r.ample}) != nil {
				_ = unix.Setrlimit(r.number, &unix.Rlimit{Cur: value.Max, Max: value.Max}) // This needs no privilege.
			}
		case r.number == unix.RLIMIT_AS:
			var pages uint64
			usage, _ := os.ReadFile("/proc/self/statm")
			_, _ = fmt.Sscan(string(usage), &pages) // Without /proc, the limit stays as it is.
			value.Cur = min(value.Cur+pages*uint64(os.Getpagesize()), value.Max)
			_ = unix.Setrlimit(r.number, &value)
		}
	}
}
