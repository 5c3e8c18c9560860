package harness

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"strings"
	"testing"
)

// Driver describes a fake driver and its first platform. With only a name it is
// a complete OpenCL 3.1 driver with one GPU. Its calls succeed and do nothing,
// except that it answers the queries below, lists its devices, and knows those
// of the context made last; other clGet* calls give CL_INVALID_VALUE.
type Driver struct {
	Name       string            // CL_PLATFORM_NAME
	File       string            // the NAME of libNAME.so and NAME.icd; Name by default
	Version    string            // "1.2", of the platform and by default its devices
	Suffix     string            // FAKE by default; None refuses the query
	Extensions string            // cl_khr_icd by default; None for an empty list
	Info       map[uint32][]byte // further answers, or other ones; see Text
	Devices    []Device          // one GPU if nil; see NoDevices
	// Functions are those that look-up offers, each with the name of the slot whose
	// function serves it, or "" for fake_identify_fn.
	Functions map[string]string

	ICD         ICD
	Length      int             // the slots in the read-only table before its guard page; all by default
	Slots       map[string]Slot // what stands in place of the named functions
	SecondTable bool            // objects other than the platform carry a copy of the table
	SameTable   bool            // of a sibling: it shares the first platform's table

	// The rest are of the whole library, and are not read in siblings.
	Siblings    []Driver // further platforms
	NoPlatforms bool
	Exports     Exports
	// Standalone makes it a whole implementation without cl_khr_icd, whose handles are not
	// pointers. It exports the functions of its Version, and look-up offers its other extensions.
	Standalone bool
	Flags      []string          // for the compiler, such as a SONAME
	Behaviour  string            // a C file whose fake_override replaces some slots; see tests/fake/driver.h
	Withhold   string            // look-up gives NULL for this function
	At         map[string]Action // by stage
	Log        bool              // for Fake.Calls; it opens a file for each call
	Hook       bool              // it calls the program's fake_hook at each stage; see tests/fake/scenario.h
}

// OldDriver is the driver of tests/fake/scenario.h. It has OpenCL 1.1, so the
// loader translates calls and answers queries, and meets a second table after the first call.
func OldDriver() Driver {
	return Driver{
		Name: "old", Version: "1.1", Length: SlotsOf("1.1"), SecondTable: true, Hook: true,
		Devices: []Device{{Extensions: "cl_first" + strings.Repeat(" ", 600) + "cl_second"}},
	}
}

// WithUndefinedSymbol returns a driver that refers to absent_symbol, and can be bound lazily.
// If it is to call that, it does so while it loads.
func WithUndefinedSymbol(name string, calls bool) Driver {
	d := Driver{Name: name, Flags: []string{FakeSource("undefined.c"), "-Wl,-z,lazy"}}
	if calls {
		d.Flags = append(d.Flags, "-DCALLS")
	}
	return d
}

// Device describes a fake device.
type Device struct {
	Type       uint64 // GPU by default
	Name       string // "PLATFORM device" by default
	Version    string
	Extensions string
	Info       map[uint32][]byte
}

// Device types.
const (
	CPU uint64 = 2 << iota
	GPU
	Accelerator
	Custom
)

// None stands for no value where the empty string means the default.
const None = "-"

// NoDevices is the Devices of a platform that has none.
var NoDevices = []Device{}

// ICD is a version of cl_khr_icd. For a 2.0 driver that lacks a function, set Withhold.
type ICD int

// The versions.
const (
	ICD1              ICD = iota
	ICD2                  // the table also serves loaders that know only version 1
	ICD2Bare              // the table holds nothing but the tags
	ICD2FirstTagOnly      // broken
	ICD2SecondTagOnly     // broken
)

// Slot is what a table holds in place of a function.
type Slot string

// Things that are not the driver's function.
const (
	Null         Slot = "null"
	Data         Slot = "data"   // a pointer to data
	Junk         Slot = "junk"   // a number that points nowhere
	LoaderExport Slot = "loader" // the loader's export of that name; see ExportAll
	GlobalExport Slot = "global" // the first of that name in the process

	LoaderExportInSecondTable Slot = "loader-in-second"
)

// AliasOf is the function of another slot.
func AliasOf(function string) Slot { return Slot(function) }

// Exports says which symbols a fake driver exports.
type Exports string

// The choices. Each has clGetExtensionFunctionAddress.
const (
	ExportUsual      Exports = ""                    // clIcdGetPlatformIDsKHR and clGetPlatformInfo
	ExportLookupOnly Exports = "-DFAKE_LOOKUP_ONLY"  // nothing more
	ExportFlush      Exports = "-DFAKE_EXPORT_FLUSH" // the usual ones and clFlush
	ExportAll        Exports = "-DFAKE_EXPORT_ALL"   // the whole API, as Oclgrind does
	// ExportAPIOnly is the whole API and not clIcdGetPlatformIDsKHR, as clvk and the loaders have it.
	ExportAPIOnly Exports = "-DFAKE_EXPORT_ALL -DFAKE_API_ONLY"
)

// SlotsOf returns the length of the table of an OpenCL version, such as "1.2".
func SlotsOf(version string) int {
	count := 0
	for _, f := range API().Functions {
		if f.Since <= version {
			count++
		}
	}
	return count
}

// Text is the answer to a query for a string.
func Text(text string) []byte { return append([]byte(text), 0) }

// Uint is the answer to a query for a cl_uint or cl_bool.
func Uint(value uint32) []byte { return binary.NativeEndian.AppendUint32(nil, value) }

// Ulong is the answer to a query for a cl_ulong or a bit field.
func Ulong(value uint64) []byte { return binary.NativeEndian.AppendUint64(nil, value) }

// Driver writes a fake driver to path, with its settings beside it.
func (c Toolchain) Driver(t testing.TB, path string, d Driver) Fake {
	t.Helper()
	if d.Standalone {
		d = standalone(d)
	}
	flags := append(strings.Fields(string(d.Exports)), d.Flags...)
	if d.Behaviour != "" {
		flags = append(flags, "-DFAKE_OVERRIDE", d.Behaviour)
	}
	var conf settings
	conf.addIf(d.Hook, "hook")
	conf.addIf(d.Withhold != "", "withhold", d.Withhold)
	if !d.NoPlatforms {
		for _, platform := range append([]Driver{d}, d.Siblings...) {
			conf.addPlatform(platform)
		}
	}
	return conf.install(t, c.fake(t, flags, "handshake.c", "driver.c", "driver_setup.c", "zdriver.c"), path, d.Log, d.At)
}

func standalone(d Driver) Driver {
	version := cmp.Or(d.Version, "3.1")
	d.Exports, d.Suffix, d.Extensions = ExportAPIOnly, None, None
	d.Flags = append([]string{"-DFAKE_STANDALONE", "-DFAKE_EXPORT_UP_TO=" + strings.ReplaceAll(version, ".", ""), FakeSource("standalone.c")}, d.Flags...)
	offered := map[string]string{}
	for _, f := range API().Functions {
		if f.Extension && f.ELF == "" && f.Since <= version {
			offered[f.Name] = f.Name
		}
	}
	maps.Copy(offered, d.Functions)
	d.Functions = offered
	return d
}

// Noop is a kind of the benchmarks' build of the fake driver, tests/fake/noop.c.
type Noop struct {
	Old   bool // OpenCL 1.1, and not 3.0
	ICD2  bool
	Cdecl bool // on 32-bit Windows
}

// Noop builds the driver. Each copy of the file is one platform, with one GPU.
func (c Toolchain) Noop(t testing.TB, n Noop) string {
	t.Helper()
	args := []string{"-O2", "-fvisibility=hidden", FakeSource("handshake.c"), FakeSource("noop.c")}
	if n.ICD2 {
		args = append(args, FakeSource("znames.c"))
	} else {
		args = append(args, "-DFAKE_ICD1_ONLY")
	}
	if n.Old {
		args = append(args, "-DFAKE_OLD")
	}
	if n.Cdecl {
		args = append(args, "-DFAKE_CDECL")
	}
	return c.Shared(t, args...)
}

// Driver writes a fake driver as lib/libNAME.so, and does not register it.
func (s *Scenario) Driver(d Driver) Fake {
	s.t.Helper()
	return Native().Driver(s.t, s.Path(Libraries, "lib"+cmp.Or(d.File, d.Name)+".so"), d)
}

// AddDriver is Driver, and registers the library by its path in the system's NAME.icd.
func (s *Scenario) AddDriver(d Driver) Fake {
	s.t.Helper()
	fake := s.Driver(d)
	s.Register(cmp.Or(d.File, d.Name), fake.Path)
	return fake
}

const (
	platformProfile    = 0x0900
	platformVersion    = 0x0901
	platformName       = 0x0902
	platformVendor     = 0x0903
	platformExtensions = 0x0904
	platformSuffix     = 0x0920
	deviceType         = 0x1000
	deviceAvailable    = 0x1027
	deviceName         = 0x102B
	deviceVendor       = 0x102C
	driverVersion      = 0x102D
	deviceProfile      = 0x102E
	deviceVersion      = 0x102F
	deviceExtensions   = 0x1030
)

func (c *settings) addPlatform(d Driver) {
	version := cmp.Or(d.Version, "3.1")
	info := map[uint32][]byte{
		platformProfile:    Text("FULL_PROFILE"),
		platformVersion:    Text("OpenCL " + version + " fake"),
		platformName:       Text(d.Name),
		platformVendor:     Text("Fake vendor"),
		platformExtensions: Text(cmp.Or(d.Extensions, "cl_khr_icd")),
		platformSuffix:     Text(cmp.Or(d.Suffix, "FAKE")),
	}
	if d.Extensions == None {
		info[platformExtensions] = Text("")
	}
	if d.Suffix == None {
		delete(info, platformSuffix)
	}
	c.add("platform", d.Name)
	c.addInfo(info, d.Info)
	c.addTable(d)
	for name, slot := range d.Functions {
		c.add("function", name, slot)
	}
	if d.Devices == nil {
		d.Devices = []Device{{}}
	}
	for _, device := range d.Devices {
		c.add("device", cmp.Or(device.Type, GPU))
		c.addInfo(map[uint32][]byte{
			deviceType:       Ulong(cmp.Or(device.Type, GPU)),
			deviceAvailable:  Uint(1),
			deviceName:       Text(cmp.Or(device.Name, d.Name+" device")),
			deviceVendor:     Text("Fake vendor"),
			driverVersion:    Text("1.0"),
			deviceProfile:    Text("FULL_PROFILE"),
			deviceVersion:    Text("OpenCL " + cmp.Or(device.Version, version) + " fake"),
			deviceExtensions: Text(device.Extensions),
		}, device.Info)
	}
	c.add("end")
}

func (c *settings) addTable(d Driver) {
	c.addIf(d.ICD != ICD1 && d.ICD != ICD2SecondTagOnly, "tag first")
	c.addIf(d.ICD != ICD1 && d.ICD != ICD2FirstTagOnly, "tag second")
	c.addIf(d.ICD == ICD2Bare, "bare")
	c.addIf(d.Length != 0, "length", d.Length)
	c.addIf(d.SecondTable, "second-table")
	c.addIf(d.SameTable, "same-table")
	for name, slot := range d.Slots {
		c.add("slot", name, slot)
	}
}

// addInfo adds answers; the last for a query wins.
func (c *settings) addInfo(sets ...map[uint32][]byte) {
	for _, answers := range sets {
		for name, answer := range answers {
			c.add("info", name, hex.EncodeToString(answer))
		}
	}
}
