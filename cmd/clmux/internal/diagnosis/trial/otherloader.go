package trial

import (
	"strings"

	"clmux/cmd/clmux/internal/diagnosis/cprogram"
	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader"
)

// askLoader lists platforms and devices through the request's Loader, as a program that links it would.
func (s *server) askLoader() *Result {
	s.enter(Step{Stage: loader.StageLoad})
	library, err := cprogram.Link(s.Loader)
	if err != nil {
		return &Result{LoaderFault: err.Error()}
	}
	result, functions := &Result{Unloaded: s.loadHostLibraries()}, new(cl.Table)
	for _, slot := range []cl.Slot{cl.GetPlatformIDs, cl.GetPlatformInfo, cl.GetDeviceIDs, cl.GetDeviceInfo} {
		functions[slot] = library.Symbol(slot.String())
	}
	exports := icd.Trusted(functions)
	s.enter(Step{Stage: loader.StagePlatforms})
	const room = 256
	ids, count := native.NewSlice[uintptr](room), native.New[uint32]()
	if exports.Call(cl.GetPlatformIDs, room, uint64(native.AddressOf(&ids[0])), uint64(native.AddressOf(count))) != cl.Success {
		return result
	}
	s.enter(Step{Stage: loader.StageDevices})
	for _, id := range ids[:min(*count, room)] {
		platform := &icd.Platform{ID: id, Vendor: exports}
		var described Platform
		described.Name, _ = platform.Text(cl.PlatformName)
		described.Version, _ = platform.Text(cl.PlatformVersion)
		platform.Version, _ = cl.VersionAfter(described.Version, "OpenCL ")
		for _, device := range loader.ListDevices(platform, 0) {
			described.Devices = append(described.Devices, Device{Type: device.Type, Name: strings.TrimSpace(device.Name)})
		}
		result.Platforms = append(result.Platforms, described)
	}
	return result
}
