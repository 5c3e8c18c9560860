package registry

import (
	"encoding/binary"
	"errors"
	"strconv"

	"golang.org/x/sys/windows"
	winreg "golang.org/x/sys/windows/registry"

	"clmux/internal/skip"
	"clmux/internal/textfile"
	"clmux/registry/internal/cfgmgr"
)

// deviceTreeDrivers reads each display adapter's key or, if that names no
// driver, the keys of its software components.
func deviceTreeDrivers(valueName string) []adapterDriver {
	adapters, err := cfgmgr.DisplayAdapters()
	if err != nil {
		return skippedAdapter("cfgmgr32", skip.From(err, skip.Unreadable))
	}
	var drivers []adapterDriver
	for _, adapter := range adapters {
		luid, notReady := adapter.LUID(), checkReady(adapter)
		found := deviceDrivers(adapter, luid, valueName)
		if len(found) == 0 || found[0].Skip != nil {
			for _, component := range adapter.SoftwareComponents() {
				found = append(found, markSkipped(deviceDrivers(component, luid, valueName), checkReady(component))...)
			}
		}
		drivers = append(drivers, markSkipped(found, notReady)...)
	}
	return drivers
}

func checkReady(device cfgmgr.Device) *skip.Error {
	switch awaitsReboot, err := device.AwaitsReboot(); {
	case err != nil:
		return skip.Because(skip.Unreadable, "the status of "+device.ID()+": "+err.Error())
	case awaitsReboot:
		return skip.Because(skip.AwaitsReboot, "restart Windows to finish installing "+device.ID())
	default:
		return nil
	}
}

// markSkipped marks the drivers with the fault, if there is one.
func markSkipped(drivers []adapterDriver, fault *skip.Error) []adapterDriver {
	for i := range drivers {
		if drivers[i].Skip == nil {
			drivers[i].Skip = fault
		}
	}
	return drivers
}

func deviceDrivers(device cfgmgr.Device, adapter windows.LUID, valueName string) []adapterDriver {
	key, err := device.DriverKey()
	if err != nil {
		return nil // A device with no driver installed has no key.
	}
	defer func() { _ = key.Close() }()
	size, kind, err := key.GetValue(valueName, nil)
	if errors.Is(err, winreg.ErrNotExist) {
		return nil
	}
	data := make([]byte, min(size, textfile.MaxSize))
	if err == nil && size == len(data) {
		size, kind, err = key.GetValue(valueName, data)
	}
	switch origin := device.ID() + separator + valueName; {
	case err != nil:
		return skippedAdapter(origin, skip.From(err, skip.Unreadable))
	case kind != winreg.SZ && kind != winreg.MULTI_SZ:
		return skippedAdapter(origin, skip.Because(skip.Malformed, "it is "+typeName(kind)+", not REG_SZ or REG_MULTI_SZ"))
	case size > len(data):
		return skippedAdapter(origin, skip.Because(skip.TooLarge, strconv.Itoa(size)+" bytes is over 64 KiB"))
	default:
		text := make([]uint16, size/2)
		for i := range text {
			text[i] = binary.LittleEndian.Uint16(data[2*i:])
		}
		return namedDrivers(origin, adapter, kind, text)
	}
}
