package registry

import (
	"cmp"
	"slices"

	"golang.org/x/sys/windows"
	winreg "golang.org/x/sys/windows/registry"

	"clmux/internal/skip"
	"clmux/registry/internal/dxgi"
)

// adapterDriver is a driver that a display adapter names.
type adapterDriver struct {
	Entry
	adapter windows.LUID // zero if it is not known
}

// driverValueName goes by word size alone, as in the Khronos loader. So on Windows on Arm, ARM64 and x64 processes read
// the same value, and only an ARM64X driver serves both.
func driverValueName() string {
	if isWow64() {
		return "OpenCLDriverNameWow"
	}
	return "OpenCLDriverName"
}

// namedDrivers returns an entry for each string of a value, which need not be terminated.
func namedDrivers(origin string, adapter windows.LUID, kind uint32, text []uint16) []adapterDriver {
	var drivers []adapterDriver
	for len(text) > 0 && text[0] != 0 && (kind == winreg.MULTI_SZ || drivers == nil) {
		drivers = append(drivers, adapterDriver{Entry{Origin: origin, Library: windows.UTF16ToString(text)}, adapter})
		end := slices.Index(text, 0)
		if end < 0 {
			break
		}
		text = text[end+1:]
	}
	if drivers == nil {
		return skippedAdapter(origin, skip.Because(skip.Empty, "the value names no library"))
	}
	return drivers
}

func skippedAdapter(origin string, fault *skip.Error) []adapterDriver {
	return []adapterDriver{{Entry: Entry{Origin: origin, Skip: fault}}}
}

// inPreferredOrder sorts drivers by DXGI's order of adapters. Duplicates are dropped without a log entry, because
// they are normal: D3DKMT and the device tree list the same adapters, and adapters share drivers.
func inPreferredOrder(drivers []adapterDriver) []Entry {
	canonical, libraries := newCanonicalizer(), map[string]bool{}
	for i := range drivers {
		if driver := &drivers[i]; driver.Skip == nil {
			driver.Library = canonical(driver.Library)
			libraries[foldFileName(driver.Library)] = true
		}
	}
	// Loading DXGI takes time, and can wake a sleeping GPU.
	if len(libraries) > 1 {
		preference := dxgi.Preference()
		rank := func(d adapterDriver) uint { return uint(slices.Index(preference, d.adapter)) } // An unknown adapter's -1 sorts last.
		slices.SortStableFunc(drivers, func(a, b adapterDriver) int { return cmp.Compare(rank(a), rank(b)) })
	}
	var entries []Entry
	for _, driver := range drivers {
		if name := foldFileName(driver.Library); driver.Skip != nil {
			entries = append(entries, driver.Entry)
		} else if libraries[name] {
			entries, libraries[name] = append(entries, driver.Entry), false
		}
	}
	return entries
}
