package known

import (
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/sys/windows"
)

var displayClass = windows.GUID{Data1: 0x4d36e968, Data2: 0xe325, Data3: 0x11ce, Data4: [8]byte{0xbf, 0xc1, 0x08, 0x00, 0x2b, 0xe1, 0x03, 0x18}}

// qualcommDevice matches both spellings of an ACPI device's ID. An Adreno GPU is not on PCI.
var qualcommDevice = regexp.MustCompile(`(?i)^ACPI\\(VEN_)?QCOM`)

const adrenoAdvice = "Install the current graphics driver for this machine, or Microsoft's OpenCL, OpenGL and Vulkan Compatibility Pack."

var adrenoOnWindows = &Family{Title: "Qualcomm GPU", Own: adrenoDLL, Others: "OpenCLOn12.dll", Install: adrenoAdvice, IfRefused: adrenoAdvice}

// GPUs returns the display adapters of NVIDIA, AMD, Intel and Qualcomm.
func (Hardware) GPUs() []GPU {
	adapters, err := windows.SetupDiGetClassDevsEx(&displayClass, "", 0, windows.DIGCF_PRESENT, 0, "")
	if err != nil {
		return nil
	}
	defer adapters.Close()
	var gpus []GPU
	for i := 0; ; i++ {
		adapter, err := adapters.EnumDeviceInfo(i)
		if err != nil {
			return gpus
		}
		var gpu GPU
		id, _ := adapters.DeviceInstanceID(adapter)
		_, _ = fmt.Sscanf(strings.ToUpper(id), `PCI\VEN_%4X&DEV_%4X`, &gpu.VendorID, &gpu.DeviceID) // Any other adapter has no IDs.
		if gpu.Family = windowsFamily(gpu.VendorID); qualcommDevice.MatchString(id) {
			gpu.Family, gpu.Instance = adrenoOnWindows, id
		}
		if gpu.Family == nil || gpu.isServerDisplay() {
			continue
		}
		description, _ := adapters.DeviceRegistryProperty(adapter, windows.SPDRP_DEVICEDESC)
		if gpu.Name, _ = description.(string); gpu.Name == "" {
			gpu.Name = gpu.Family.Title
		}
		gpus = append(gpus, gpu)
	}
}

// windowsFamily returns nil for a vendor that has none. Not confirmed: the names of the libraries.
func windowsFamily(vendorID uint32) *Family {
	family := func(vendor, libraries string) *Family {
		advice := "Install the current graphics driver from " + vendor + " itself, which includes OpenCL."
		return &Family{Title: vendor + " GPU", Own: libraries, Install: advice, IfRefused: advice}
	}
	switch vendorID {
	case nvidiaVendor:
		return family("NVIDIA", "nvopencl*.dll")
	case amdVendor:
		return family("AMD", "amdocl*.dll")
	case intelVendor:
		return family("Intel", "igdrcl*.dll IntelOpenCL*.dll")
	default:
		return nil
	}
}
