package profile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/cl"
)

// Driver is a platform in one version, with the devices that had a context. What the driver did not give is empty.
type Driver struct {
	Platform        string          `json:"platform"`
	PlatformVersion string          `json:"platform_version"`
	DriverVersion   string          `json:"driver_version"`
	DeviceVersion   string          `json:"device_version"`
	Devices         ui.List[string] `json:"devices"`
}

type platform struct{ name, version string }

// deviceIdentity stands for a device in every process. ordinal tells apart a process's devices of one name, in the
// order of their first use.
type deviceIdentity struct {
	platform, name string
	ordinal        int
}

func textIn(answer []byte) string { return strings.TrimSpace(cString(answer)) }

func (r *replay) describePlatform(handle uint64, got answer) {
	described, isKnown := r.platforms[handle]
	if got.query == cl.PlatformName {
		described.name = textIn(got.data)
	} else {
		described.version = textIn(got.data)
	}
	if isKnown || len(r.platforms) < maxListed {
		r.platforms[handle] = described
	}
}

func (r *replay) describeDevice(handle uint64, got answer) {
	switch d := r.device(handle); got.query {
	case cl.DeviceName:
		d.Name = cmp.Or(textIn(got.data), d.Name)
	case cl.DevicePlatform:
		d.platform = numberIn(got.data)
	case cl.DeviceVersion:
		d.version = textIn(got.data)
	case cl.DriverVersion:
		d.driverVersion = textIn(got.data)
	case cl.DeviceLocalMemSize, cl.DeviceMaxMemAllocSize:
		d.limits[got.query] = wordsOf(got.data, 8)
	case cl.DeviceMaxWorkGroupSize, cl.DeviceMaxWorkItemSizes, cl.DeviceImage2DMaxWidth, cl.DeviceImage2DMaxHeight,
		cl.DeviceImage3DMaxWidth, cl.DeviceImage3DMaxHeight, cl.DeviceImage3DMaxDepth, cl.DeviceImageMaxBufferSize, cl.DeviceImageMaxArraySize:
		d.limits[got.query] = wordsOf(got.data, r.wordSize)
	}
}

func (r *replay) identityOf(device *Device) deviceIdentity {
	if device.identity.ordinal == 0 {
		name := deviceIdentity{platform: r.platforms[device.platform].name, name: device.Name}
		r.namesakeDevices[name]++
		device.identity = deviceIdentity{name.platform, name.name, r.namesakeDevices[name]}
	}
	return device.identity
}

// deviceLabels names the devices, adding the platform or the ordinal where the name is not enough.
func deviceLabels(devices []deviceIdentity) map[deviceIdentity]string {
	platforms, onSeveralPlatforms, isRepeated := map[string]string{}, map[string]bool{}, map[deviceIdentity]bool{}
	for _, d := range devices {
		if other, isSeen := platforms[d.name]; isSeen && other != d.platform {
			onSeveralPlatforms[d.name] = true
		}
		if platforms[d.name] = d.platform; d.ordinal > 1 {
			isRepeated[deviceIdentity{d.platform, d.name, 0}] = true
		}
	}
	labels := map[deviceIdentity]string{}
	for _, d := range devices {
		label := d.name
		if isRepeated[deviceIdentity{d.platform, d.name, 0}] {
			label += fmt.Sprint(" #", d.ordinal)
		}
		if onSeveralPlatforms[d.name] && d.platform != "" {
			label += " (" + d.platform + ")"
		}
		labels[d] = label
	}
	return labels
}

func (r *replay) addDriverOf(device *Device) {
	const maxDrivers = 100
	of, drivers := r.platforms[device.platform], &r.report.Drivers
	if of == (platform{}) && device.driverVersion == "" {
		return
	}
	i := slices.IndexFunc(*drivers, func(d *Driver) bool {
		return d.Platform == of.name && d.PlatformVersion == of.version && d.DriverVersion == device.driverVersion && d.DeviceVersion == device.version
	})
	if i < 0 {
		if i = len(*drivers); i == maxDrivers {
			return
		}
		*drivers = append(*drivers, &Driver{Platform: of.name, PlatformVersion: of.version, DriverVersion: device.driverVersion, DeviceVersion: device.version})
	}
	if driver := (*drivers)[i]; !slices.Contains(driver.Devices, device.Name) && len(driver.Devices) < maxDrivers {
		driver.Devices = append(driver.Devices, device.Name)
	}
}

func (d *Driver) String() string {
	version := d.DriverVersion
	if version != "" {
		version = "driver " + version
	}
	return joined(", ", d.Platform, version, d.PlatformVersion)
}
