package trial

import (
	"time"

	"clmux/cmd/clmux/internal/devicefile"
	"clmux/cmd/clmux/internal/diagnosis/kernel"
	"clmux/internal/skip"
	"clmux/loader"
)

// Result is what a child saw.
type Result struct {
	// Drivers, Layers and Tests match those of the request, index for index.
	Drivers []Driver
	Layers  []Layer
	Tests   []kernel.Result
	// Platforms are those that programs see, in their order.
	Platforms []Platform
	// Signals are those that the drivers handle or ignore.
	Signals []string
	// Unloaded holds the error of each of the host's libraries that did not load, by path.
	Unloaded map[string]string
	// LoaderFault says why the request's Loader could not be asked, or is "".
	LoaderFault string
}

// Driver is the result of loading a driver.
type Driver struct {
	Skip *skip.Error
	Path string
	// LoadTime covers opening the library, which takes OpenTime, and listing its platforms. DeviceTime covers listing devices.
	LoadTime, OpenTime, DeviceTime time.Duration
	// Rejected says why some of its platforms were left out.
	Rejected []string
	// Undefined is the undefined symbol because of which the driver was bound lazily, or "".
	Undefined string
	// Standalone marks an implementation without cl_khr_icd.
	Standalone bool
}

// Layer is the result of loading a layer.
type Layer struct {
	Skip *skip.Error
	// Name is what the layer calls itself, if anything.
	Name string
}

// Place finds a device again in another child, by its positions in the
// request's drivers, that driver's platforms and that platform's devices.
type Place struct{ Driver, Platform, Device int }

// Platform describes a platform.
type Platform struct {
	Driver                int
	Name, Vendor, Version string
	Default               bool
	Devices               []Device
	Gaps                  []Gap
	Merit                 loader.Merit
	Record                devicefile.Record
}

// Gap is a function that a platform's table lacks.
type Gap struct {
	Function string
	// Why is "null", "past the table's end" or "fatal".
	Why        string
	Translated bool
	// Claimed marks a core function of the version that the platform claims.
	Claimed bool
}

// Device describes a device.
type Device struct {
	Place Place
	// Index is the number that an index: term of the devices setting matches.
	Index                        int
	Type                         uint64
	Name, Version, DriverVersion string
	Extensions                   []string
	ComputeUnits, Memory         uint64
	VendorID                     uint32
	// UUID and PCIAddress are empty where the driver does not tell. The address may lack its domain.
	UUID, PCIAddress        string
	Unavailable, NoCompiler bool
	Record                  devicefile.Record
}
