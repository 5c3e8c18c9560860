package registry

import (
	"errors"
	"strconv"

	winreg "golang.org/x/sys/windows/registry"

	"clmux/internal/skip"
	"clmux/registry/internal/d3dkmt"
)

// kernelAdapterDrivers asks the display kernel, which also knows the host's
// adapters inside a container or a virtual machine.
func kernelAdapterDrivers(valueName string) []adapterDriver {
	adapters, err := d3dkmt.Adapters()
	if err != nil {
		return skippedAdapter("D3DKMT", skip.From(err, skip.Unreadable))
	}
	var drivers []adapterDriver
	for i, adapter := range adapters {
		drivers = append(drivers, kernelAdapterDriver(adapter, "display adapter "+strconv.Itoa(i)+separator+valueName, valueName)...)
		adapter.Close()
	}
	return drivers
}

func kernelAdapterDriver(adapter d3dkmt.Adapter, origin, valueName string) []adapterDriver {
	for _, kind := range []uint32{winreg.SZ, winreg.MULTI_SZ} {
		switch text, err := adapter.Paths(valueName, kind); {
		case err == nil:
			return namedDrivers(origin, adapter.LUID, kind, text)
		case !errors.Is(err, d3dkmt.ErrNoValue):
			return skippedAdapter(origin, skip.From(err, skip.Malformed))
		}
	}
	return nil
}
