package registry

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/windows"
	winreg "golang.org/x/sys/windows/registry"

	"clmux/internal/skip"
)

// Keys under HKEY_LOCAL_MACHINE. Each value is a DWORD, and its name is a
// library. 32- and 64-bit processes each have their own view of them.
const (
	// VendorsKey registers drivers: 0 enables one.
	VendorsKey = `SOFTWARE\Khronos\OpenCL\Vendors`
	// LayersKey registers layers: the lowest number lies nearest the driver.
	LayersKey = `SOFTWARE\Khronos\OpenCL\Layers`
)

// KeyOrigin returns the Origin of a key's entries: the path, as regedit shows it, of this process's view of the key.
func KeyOrigin(key string) string {
	if isWow64() {
		key = strings.Replace(key, `SOFTWARE\`, `SOFTWARE\WOW6432Node\`, 1)
	}
	return `HKLM\` + key
}

// isWow64 reports whether this is a 32-bit process on 64-bit Windows. An x64 process on Windows on Arm is not:
// it has no view of its own (https://learn.microsoft.com/en-us/windows/arm/apps-on-arm-x86-emulation).
func isWow64() (wow64 bool) {
	return windows.IsWow64Process(windows.CurrentProcess(), &wow64) == nil && wow64
}

func vendorsKeyDrivers() []Entry {
	var entries []Entry
	for _, value := range readKey(VendorsKey) {
		if value.Skip == nil && value.number != 0 {
			value.Skip = skip.Because(skip.Disabled, value.Library+" has the value "+strconv.FormatUint(uint64(value.number), 10)+"; 0 enables it")
		}
		entries = append(entries, value.Entry)
	}
	return entries
}

func systemLayers() []Entry {
	var entries []Entry
	values := readKey(LayersKey)
	slices.SortStableFunc(values, func(a, b keyValue) int { return cmp.Compare(a.number, b.number) })
	for _, value := range values {
		entries = append(entries, value.Entry)
	}
	return entries
}

type keyValue struct {
	Entry
	number uint32
}

func readKey(path string) []keyValue {
	origin := KeyOrigin(path)
	key, err := winreg.OpenKey(winreg.LOCAL_MACHINE, path, winreg.QUERY_VALUE)
	if errors.Is(err, winreg.ErrNotExist) {
		return nil
	}
	if err != nil {
		return []keyValue{{Entry: unreadable(origin, err)}}
	}
	defer func() { _ = key.Close() }()
	var values []keyValue
	names, err := key.ReadValueNames(0)
	for _, name := range names {
		value := keyValue{Entry: Entry{Origin: origin, Library: name}}
		value.number, value.Skip = readNumber(key, name)
		values = append(values, value)
	}
	if err != nil {
		values = append(values, keyValue{Entry: unreadable(origin, err)})
	}
	return values
}

func readNumber(key winreg.Key, name string) (uint32, *skip.Error) {
	var data [4]byte
	size, kind, err := key.GetValue(name, data[:])
	switch {
	case name == "":
		return 0, skip.Because(skip.Empty, "the default value names no library: a value's name is the library")
	case err != nil && !errors.Is(err, winreg.ErrShortBuffer):
		return 0, skip.Because(skip.Unreadable, name+": "+err.Error())
	case kind != winreg.DWORD:
		return 0, skip.Because(skip.Malformed, name+" is "+typeName(kind)+", not REG_DWORD")
	case size != len(data):
		return 0, skip.Because(skip.Malformed, name+" has "+strconv.Itoa(size)+" bytes, not the 4 of a REG_DWORD")
	default:
		return binary.LittleEndian.Uint32(data[:]), nil
	}
}

func typeName(kind uint32) string {
	switch kind {
	case winreg.SZ:
		return "REG_SZ"
	case winreg.EXPAND_SZ:
		return "REG_EXPAND_SZ"
	case winreg.BINARY:
		return "REG_BINARY"
	case winreg.DWORD:
		return "REG_DWORD"
	case winreg.MULTI_SZ:
		return "REG_MULTI_SZ"
	case winreg.QWORD:
		return "REG_QWORD"
	default:
		return "of type " + strconv.FormatUint(uint64(kind), 10)
	}
}

func unreadable(origin string, err error) Entry {
	return Entry{Origin: origin, Skip: skip.From(err, skip.Unreadable)}
}
