package finding

import (
	"slices"
	"strings"

	"clmux/internal/skip"
)

// Code names a kind of finding, for scripts. Its field is unexported, so every code comes from the tables in this package.
type Code struct{ name string }

func (c Code) String() string { return c.name }

// MarshalText writes the code as a JSON string.
func (c Code) MarshalText() ([]byte, error) { return []byte(c.name), nil }

// CodeOf returns the code for a reason to skip a driver or layer, such as missing_library for "missing library".
func CodeOf(reason skip.Reason) Code {
	code := Code{strings.ReplaceAll(string(reason), " ", "_")}
	if !slices.ContainsFunc(doctor.rows, func(r row) bool { return r.code == code }) {
		panic("the table of findings has no row for " + code.name) // A test checks every reason.
	}
	return code
}

// section is one command's part of the table. make generate writes docs/zfindings.md from the sections.
type section struct {
	title, introduction string
	rows                []row
}

type row struct {
	code Code
	// severities has the usual one first.
	severities []Severity
	meaning    string
}

func (s *section) add(name, meaning string, severities ...Severity) Code {
	s.rows = append(s.rows, row{Code{name}, severities, meaning})
	return Code{name}
}

var (
	doctor = &section{
		title: "doctor and list",
		introduction: "`clmux list` reports only `limit` and `program_untried`. " +
			"With `--program`, the doctor also reports those findings of `check` that keep the program from starting.",
	}
	check = &section{title: "check"}
)

// The codes of clmux doctor for a driver or layer that is skipped. Each matches a skip.Reason.
var (
	Empty             = doctor.add("empty", "The registration names no library. It is a note if it masks another file of its name", Error, Note)
	NotRegular        = doctor.add("not_a_regular_file", "The registration, or the library that it names, is not a regular file. It is a note if it masks another file of its name", Error, Note)
	TooLarge          = doctor.add("too_large", "The registration is too large", Error)
	Unreadable        = doctor.add("unreadable", "The registration, or the library that it names, cannot be read", Error)
	Malformed         = doctor.add("malformed", "The registration does not hold a valid name or path", Error)
	AwaitsReboot      = doctor.add("awaits_a_reboot", "Windows has not finished updating the device's driver", Error)
	MissingLibrary    = doctor.add("missing_library", "The library is not found. It is a note if the entry is for another architecture and the same driver is registered for this one, or if another driver gives a device and the machine has no GPU of this one's vendor", Error, Note)
	MissingDependency = doctor.add("missing_dependency", "A library that it needs is missing or too old. It is a note if another driver gives a device and the machine has no GPU of this one's vendor", Error, Note)
	WrongArchitecture = doctor.add("wrong_architecture", "The library is for another architecture. It is a note if the same driver is registered for this one", Warning, Note)
	UndefinedSymbol   = doctor.add("undefined_symbol", "The library needs a symbol that nothing defines", Error)
	Truncated         = doctor.add("truncated", "The library's file is cut short", Error)
	NotLibrary        = doctor.add("not_a_library", "The file is not a shared library", Error)
	LoadFailed        = doctor.add("cannot_load", "The library does not load for some other reason", Error)
	NotDriver         = doctor.add("not_a_driver", "The library is not an OpenCL driver", Error)
	NotLayer          = doctor.add("not_a_layer", "The library is not a layer of a version that clmux supports", Error)
	IsLoader          = doctor.add("a_loader", "The library is itself an OpenCL loader", Error)
	NoPlatforms       = doctor.add("no_platforms", "The driver offers no platform. It is a note if another driver gives a device, unless the machine is seen to have a GPU of this one's vendor", Warning, Note)
	InitFailed        = doctor.add("failed_to_start", "The library loads, but its initialisation fails", Error)
	Crashed           = doctor.add("crashed", "A driver or layer crashes the process. The message names the signal and the step", Error)
	Exited            = doctor.add("exited", "A driver or layer ends the process. The message names the exit status and the step", Error)
	TimedOut          = doctor.add("timed_out", "A driver or layer hangs. The message names the step", Error)
	Masked            = doctor.add("masked", "An earlier file of the same name hides the registration", Note)
	Duplicate         = doctor.add("duplicate", "The library is already loaded through another registration, or a detected driver's GPU is already served", Note)
	Disabled          = doctor.add("disabled", "A setting disables the driver", Note)
	NotSelected       = doctor.add("not_selected", "The `select` setting leaves the driver out", Note)
	Ignored           = doctor.add("ignored", "A privileged process does not trust the variable that names it, or another user has made the `etc` of the program's prefix", Warning)
	NotAlone          = doctor.add("not_alone", "A driver without cl_khr_icd is left out because another driver loads", Note)
)

// The other codes of clmux doctor.
var (
	BundledLibrary    = doctor.add("bundled_library", "The driver works in other programs, but not with a library that this one brings, such as an old `libstdc++`", Error)
	Limit             = doctor.add("limit", "The driver works once a `ulimit` is raised. It is a warning if the limit may be the cause but was not raised to find out", Error, Warning)
	Conflict          = doctor.add("conflict", "Drivers that work alone fail together. The message names the smallest such group", Error)
	KernelWrongResult = doctor.add("kernel_wrong_result", "A kernel gave wrong values", Error)
	KernelFailed      = doctor.add("kernel_failed", "A kernel did not build, or a call to run it failed", Error)
	KernelCrashed     = doctor.add("kernel_crashed", "A kernel crashed the process", Error)
	KernelExited      = doctor.add("kernel_exited", "A kernel ended the process. If an undefined symbol was the cause, the message names it", Error)
	KernelTimedOut    = doctor.add("kernel_timed_out", "A kernel hung", Error)
	NoByteStores      = doctor.add("no_byte_stores", "The device cannot store single bytes", Warning)
	NoDoubles         = doctor.add("no_doubles", "The device has no double precision", Warning)
	NoCompiler        = doctor.add("no_compiler", "The device has no compiler, so no kernel was run", Note)
	DeviceUnavailable = doctor.add("device_unavailable", "The device says that it is not available", Warning)
	PlatformRejected  = doctor.add("platform_rejected", "One of the driver's platforms does not follow cl_khr_icd", Warning)
	DuplicateDevice   = doctor.add("duplicate_device", "Two drivers offer the same device, judging by its PCI address, its UUID or its name", Warning)
	NoDevices         = doctor.add("no_devices", "A platform has no device. It is a warning if a tried fix gives the machine its only GPU, or if the driver lacks a file or folder that it needs", Note, Warning)
	BoundLazily       = doctor.add("bound_lazily", "The driver is loaded in spite of an undefined symbol", Note)
	Quarantined       = doctor.add("quarantined", "Programs skip the driver, because one died in it and it fails in a child process too", Note)
	Released          = doctor.add("released", "The driver was quarantined. It loads now, so the doctor has ended that", Note)
	SlowStart         = doctor.add("slow_start", "The driver adds a second or more to the start of programs", Note)
	BadVariable       = doctor.add("bad_variable", "A vendor's variable has a value that its driver is not known to take. It is a note if the driver has a device", Warning, Note)
	NoDriver          = doctor.add("no_driver", "No driver is registered", Error)
	NoDevice          = doctor.add("no_device", "Drivers are registered, but programs get no device", Error)
	AllDevicesHidden  = doctor.add("all_devices_hidden", "The `devices` setting hides every device", Error)
	NoGPUFirst        = doctor.add("no_gpu_first", "Platform 0 has no GPU, though another platform has one", Warning)
	EmptyPlatforms    = doctor.add("empty_platforms", "A platform has no device, and some programs stop there. `devices = type:all` hides such platforms", Note)
	BadSetting        = doctor.add("bad_setting", "A line or variable is invalid, and was ignored", Error)
	Imitated          = doctor.add("imitated", "The setting `as` shows programs another device. The tool lists and tests the real ones", Note)
	UnmatchedSelect   = doctor.add("unmatched_select", "`select` names no registered driver", Warning)
	NoDefaultPlatform = doctor.add("no_default_platform", "`OCL_ICD_DEFAULT_PLATFORM` is not the number of a platform", Warning)
	VendorsReplaced   = doctor.add("vendors_replaced", "A variable replaces the folders that are searched for drivers. It is a warning if only the usual folders give a device", Note, Warning)
	Unregistered      = doctor.add("unregistered", "A known driver is installed, but neither registered nor detected. It is a note if registering it would add nothing or do harm", Warning, Note)
	DeviceNode        = doctor.add("device_node", "You lack permission to open a GPU's device file in `/dev`. It is a note if you get a GPU, and no registered driver needs that file", Warning, Note)
	MissingDeviceNode = doctor.add("missing_device_node", "A device file that the driver needs does not exist, as often in a container", Warning)
	UnservedGPU       = doctor.add("unserved_gpu", "No driver serves one of the machine's GPUs. It is a note if another finding or a choice of yours is the cause, if no driver is known for that GPU, or if you get another GPU and this one is Intel's integrated one or is withheld", Warning, Note)
	LoaderFails       = doctor.add("loader_fails", "Programs get another loader, which does not load, or crashes where clmux does not", Error)
	LoaderMisses      = doctor.add("loader_misses", "Programs get another loader, which does not show a driver that works on clmux. It is a note if that library is a whole implementation", Warning, Note)
	Shadowed          = doctor.add("shadowed", "Programs get another loader although clmux is on their search path", Warning)
	NotInstalled      = doctor.add("not_installed", "clmux is not on programs' search path", Note)
	ProgramUntried    = doctor.add("program_untried", "The trials could not imitate some part of the program given with `--program`. It is a warning if that is its architecture or dynamic linker", Note, Warning)
)

// The codes of clmux check.
var (
	LibraryNotFound          = check.add("library_not_found", "The search finds no loader", Error)
	LoaderWrongArchitecture  = check.add("wrong_architecture", "The search finds only loaders for another architecture", Error)
	BrokenLibrary            = check.add("broken_library", "The search ends at a file that cannot be loaded", Error)
	MissingSymbol            = check.add("missing_symbol", "The loader lacks a function that is imported by name", Error)
	MissingVersion           = check.add("missing_version", "The loader lacks a symbol version that is imported", Error)
	MissingOrdinal           = check.add("missing_ordinal", "The loader lacks a function that is imported by ordinal", Error)
	BundledLibraryTooOld     = check.add("bundled_library", "A library of the program's own, such as an old `libstdc++`, lacks what a driver needs. It is a warning if another driver is left, and for a PE program", Error, Warning)
	NoVersions               = check.add("no_versions", "The loader has no symbol versions", Warning)
	Unlinked                 = check.add("unlinked", "A library calls OpenCL, and nothing in the program links a loader", Warning)
	ProgramMissingDependency = check.add("missing_dependency", "Another library that the program needs is not found", Warning)
	LibraryUnknown           = check.add("library_unknown", "There is no Windows folder to search for a PE program's loader, or none of Windows on Arm for a program that needs that", Warning)
	FullyStatic              = check.add("fully_static", "The program has clmux built in, but is linked with `-static`, so it cannot load a driver", Error)
	TwoLoaders               = check.add("two_loaders", "The process has clmux built in, and gets a shared loader too. The doctor reports this as well", Note)
	NoOpenCL                 = check.add("no_opencl", "The program does not seem to use OpenCL", Note)
	Privileged               = check.add("privileged", "The program would be privileged if you started it, so variables do not change its search", Note)
)
