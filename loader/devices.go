package loader

import (
	"slices"
	"strconv"
	"strings"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/registry/settings"
)

// Device is one of a platform's devices.
type Device struct {
	// Device.Type has the default bit on one device of each platform.
	settings.Device
	ID uintptr
	// InAll is false for a custom device that CL_DEVICE_TYPE_ALL leaves out.
	InAll bool
}

// ListDevices asks a platform for all its devices, and numbers them from firstIndex.
func ListDevices(platform *icd.Platform, firstIndex int) []Device {
	ids := platform.Devices(cl.DeviceTypeAll)
	inAll := len(ids)
	if platform.Version >= cl.Version12 {
		for _, id := range platform.Devices(cl.DeviceTypeCustom) {
			if !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	defaults := platform.Devices(cl.DeviceTypeDefault)
	devices := make([]Device, len(ids))
	for i, id := range ids {
		devices[i] = Device{ID: id, InAll: i < inAll, Device: settings.Device{
			Index:      firstIndex + i,
			Type:       platform.DeviceNumber(id, cl.DeviceType) &^ cl.DeviceTypeDefault,
			Name:       platform.DeviceText(id, cl.DeviceName),
			Extensions: strings.Fields(platform.DeviceText(id, cl.DeviceExtensions)),
		}}
		if len(defaults) > 0 && defaults[0] == id {
			devices[i].Type |= cl.DeviceTypeDefault
		}
	}
	return devices
}

// filterDevices applies the devices setting, and drops each platform left with none.
func (l *Loader) filterDevices(platforms []Platform) []Platform {
	if len(l.Settings.Devices) == 0 {
		return platforms
	}
	var kept []Platform
	count := 0
	for _, platform := range platforms {
		l.announce(platform.Entry, StageDevices)
		for _, device := range ListDevices(platform.Platform, count) {
			count++
			if l.Settings.Devices.Admits(device.Device) {
				platform.Visible = append(platform.Visible, device)
			} else {
				l.Log.Print(diag.Drivers, "device ", strconv.Itoa(device.Index), ": ", device.Name, " is hidden by ", l.Settings.Sources["devices"].Origin)
			}
		}
		if len(platform.Visible) == 0 {
			l.Log.Print(diag.Drivers, "driver ", platform.Entry.Origin, ": ", platform.Name, " is hidden: no device of it matches")
			continue
		}
		if !slices.ContainsFunc(platform.Visible, func(d Device) bool { return d.Type&cl.DeviceTypeDefault != 0 }) {
			platform.Visible[0].Type |= cl.DeviceTypeDefault
		}
		kept = append(kept, platform)
	}
	return kept
}
