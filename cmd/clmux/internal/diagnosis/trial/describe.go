package trial

import (
	"encoding/hex"
	"runtime"
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/devicefile"
	"clmux/icd"
	"clmux/icd/translate"
	"clmux/internal/cl"
	"clmux/loader"
)

// Values of param_name that only the tool asks for.
const (
	deviceComputeUnits      = 0x1002
	deviceGlobalMemorySize  = 0x101F
	deviceAvailable         = 0x1027
	deviceCompilerAvailable = 0x1028
	deviceDriverVersion     = 0x102D
	deviceUUID              = 0x106A
)

func (s *server) describePlatform(platform loader.Platform, driver int, devices []loader.Device) Platform {
	described := Platform{Driver: driver, Name: platform.Name, Version: platform.VersionText, Default: platform.Platform == s.snapshot.Default, Merit: platform.Merit}
	position := slices.Index(platform.Vendor.Driver.Platforms, platform.Platform)
	for i, device := range devices {
		if platform.Visible != nil {
			visible := slices.IndexFunc(platform.Visible, func(d loader.Device) bool { return d.ID == device.ID })
			if visible < 0 {
				continue
			}
			device = platform.Visible[visible]
		}
		found := Device{
			Place: Place{Driver: driver, Platform: position, Device: i},
			Index: device.Index, Type: device.Type, Name: strings.TrimSpace(device.Name), Extensions: device.Extensions,
		}
		if s.Describe {
			found.describe(platform.Platform, device.ID)
		}
		if s.Record {
			found.Record = devicefile.RecordDevice(asker(platform.Vendor, cl.GetDeviceInfo, device.ID))
		}
		described.Devices = append(described.Devices, found)
	}
	if s.Describe {
		described.Vendor, _ = platform.Text(cl.PlatformVendor)
		described.Gaps = s.gaps(platform.Platform)
	}
	if s.Record {
		described.Record = devicefile.RecordPlatform(asker(platform.Vendor, cl.GetPlatformInfo, platform.ID))
	}
	return described
}

func asker(vendor *icd.Vendor, function cl.Slot, handle uintptr) devicefile.Ask {
	return func(query uint32) (answer []byte, ok bool) {
		status := vendor.WithInfo(function, func(bytes []byte) { answer = slices.Clone(bytes) }, uint64(handle), uint64(query))
		return answer, status == cl.Success
	}
}

func (d *Device) describe(platform *icd.Platform, id uintptr) {
	ask := func(param uint64) []byte {
		answer, _ := asker(platform.Vendor, cl.GetDeviceInfo, id)(uint32(param))
		return answer
	}
	isZero := func(answer []byte) bool { return len(answer) > 0 && slices.Max(answer) == 0 }

	d.Version = platform.DeviceText(id, cl.DeviceVersion)
	d.DriverVersion = platform.DeviceText(id, deviceDriverVersion)
	d.ComputeUnits = platform.DeviceNumber(id, deviceComputeUnits)
	d.VendorID = uint32(platform.DeviceNumber(id, cl.DeviceVendorID))
	d.Memory = platform.DeviceNumber(id, deviceGlobalMemorySize)
	d.Unavailable, d.NoCompiler = isZero(ask(deviceAvailable)), isZero(ask(deviceCompilerAvailable))
	if slices.Contains(d.Extensions, "cl_khr_device_uuid") {
		if uuid := ask(deviceUUID); !isZero(uuid) {
			d.UUID = hex.EncodeToString(uuid)
		}
	}
	d.PCIAddress = pciAddress(d.Extensions, ask)
}

var verdictWords = map[icd.Verdict]string{icd.Null: "null", icd.PastEnd: "past the table's end", icd.Fatal: "fatal"}

func (s *server) gaps(platform *icd.Platform) []Gap {
	var gaps []Gap
	translator := translate.For(platform.Vendor)
	for slot := range cl.Slot(cl.SlotCount) {
		function := &cl.Functions[slot]
		byLoader := slot == cl.GetPlatformIDs || slot == cl.UnloadCompiler || slot == cl.GetExtensionFunctionAddress
		if platform.Vendor.Has(slot) || byLoader || function.Windows && runtime.GOOS != "windows" {
			continue
		}
		gaps = append(gaps, Gap{
			Function:   function.Name(),
			Why:        verdictWords[platform.Vendor.Verdict(slot)],
			Translated: s.loader.Settings.Translate && function.Translatable && translator.Serves(slot),
			Claimed:    !function.Extension && function.Since <= platform.Version,
		})
	}
	return gaps
}
