// Package cfgmgr reads the device tree through cfgmgr32.dll.
package cfgmgr

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

//sys getIDListSize(length *uint32, filter *uint16, flags uint32) (code configRet, err error) [false] = cfgmgr32.CM_Get_Device_ID_List_SizeW?
//sys getIDList(filter *uint16, ids []uint16, flags uint32) (code configRet, err error) [false] = cfgmgr32.CM_Get_Device_ID_ListW?
//sys locate(device *Device, id *uint16, flags uint32) (code configRet, err error) [false] = cfgmgr32.CM_Locate_DevNodeW?
//sys getID(device Device, id []uint16, flags uint32) (code configRet, err error) [false] = cfgmgr32.CM_Get_Device_IDW?
//sys getStatus(status *uint32, problem *uint32, device Device, flags uint32) (code configRet, err error) [false] = cfgmgr32.CM_Get_DevNode_Status?
//sys getChild(child *Device, device Device, flags uint32) (code configRet, err error) [false] = cfgmgr32.CM_Get_Child?
//sys getSibling(sibling *Device, device Device, flags uint32) (code configRet, err error) [false] = cfgmgr32.CM_Get_Sibling?
//sys getProperty(device Device, key *propertyKey, kind *uint32, value unsafe.Pointer, size *uint32, flags uint32) (code configRet, err error) [false] = cfgmgr32.CM_Get_DevNode_PropertyW?
//sys openKey(device Device, access uint32, profile uint32, disposition uint32, key *windows.Handle, flags uint32) (code configRet, err error) [false] = cfgmgr32.CM_Open_DevNode_Key?

const displayClass = "{4D36E968-E325-11CE-BFC1-08002BE10318}"

var softwareComponentClass = guid(0x5C4C3332, 0x344D, 0x483C, 0x8739259E934C9CC8)

// propertyKey is DEVPROPKEY.
type propertyKey struct {
	set windows.GUID
	id  uint32
}

var (
	classProperty = propertyKey{guid(0xA45C254E, 0xDF1C, 0x4EFD, 0x802067D146A850E0), 10} // DEVPKEY_Device_ClassGuid
	luidProperty  = propertyKey{guid(0x60B193CB, 0x5276, 0x4D0F, 0x96FCF173ABAD3EC6), 2}  // DEVPKEY_Gpu_Luid
)

func guid(first uint32, second, third uint16, rest uint64) windows.GUID {
	result := windows.GUID{Data1: first, Data2: second, Data3: third}
	for i := range result.Data4 {
		result.Data4[i] = byte(rest >> (56 - 8*i))
	}
	return result
}

// configRet is a CONFIGRET. The Error method of windows.CONFIGRET panics where cfgmgr32 lacks CM_MapCrToWin32Err.
type configRet uint32

const (
	errBufferSmall = configRet(windows.CR_BUFFER_SMALL)
	errNoKey       = configRet(windows.CR_NO_SUCH_REGISTRY_KEY)
)

func (f configRet) Error() string { return "CONFIGRET 0x" + strconv.FormatUint(uint64(f), 16) }

// Device is a node of the tree.
type Device uint32

const (
	maxListLength = 1 << 20
	maxChildren   = 1 << 10
	attempts      = 4 // A device can arrive between asking for a size and using it.
)

// DisplayAdapters returns the display adapters that are plugged in.
func DisplayAdapters() ([]Device, error) {
	const byClass, present = 0x200, 0x100
	filter := windows.StringToUTF16Ptr(displayClass)
	err := error(errBufferSmall)
	for attempt := 0; attempt < attempts && errors.Is(err, errBufferSmall); attempt++ {
		var length uint32
		if err = asError(getIDListSize(&length, filter, byClass|present)); err != nil || length == 0 {
			return nil, err
		}
		ids := make([]uint16, min(length, maxListLength))
		if err = asError(getIDList(filter, ids, byClass|present)); err == nil {
			return locateAll(string(utf16.Decode(ids))), nil
		}
	}
	return nil, err
}

func locateAll(ids string) []Device {
	var devices []Device
	for id := range strings.SplitSeq(ids, "\x00") {
		if id == "" {
			break
		}
		var device Device
		if asError(locate(&device, windows.StringToUTF16Ptr(id), 0)) == nil && device != 0 {
			devices = append(devices, device)
		}
	}
	return devices
}

// ID returns the device's instance path, as Device Manager shows it.
func (d Device) ID() string {
	var id [windows.MAX_DEVICE_ID_LEN + 1]uint16
	_, _ = getID(d, id[:], 0)
	return windows.UTF16ToString(id[:])
}

// AwaitsReboot reports whether the device's kernel driver may be older than its files.
func (d Device) AwaitsReboot() (bool, error) {
	const problemNeedsRestart = 14
	var status, problem uint32
	err := asError(getStatus(&status, &problem, d, 0))
	return status&windows.DN_NEED_RESTART != 0 || status&windows.DN_HAS_PROBLEM != 0 && problem == problemNeedsRestart, err
}

// SoftwareComponents returns the children that hold the device's separately installed software.
func (d Device) SoftwareComponents() []Device {
	var children []Device
	step := getChild
	for range maxChildren {
		var next Device
		if asError(step(&next, d, 0)) != nil || next == 0 {
			break
		}
		if d, step = next, getSibling; property[windows.GUID](d, &classProperty) == softwareComponentClass {
			children = append(children, d)
		}
	}
	return children
}

// LUID returns the number by which DXGI knows a display adapter, or zero.
func (d Device) LUID() windows.LUID { return property[windows.LUID](d, &luidProperty) }

// DriverKey opens the key that the device's INF file calls HKR.
func (d Device) DriverKey() (registry.Key, error) {
	const openExisting, softwareKey = 1, 1
	var key registry.Key
	err := asError(openKey(d, registry.QUERY_VALUE, 0, openExisting, (*windows.Handle)(&key), softwareKey))
	if err == nil && key == 0 {
		err = errNoKey
	}
	return key, err
}

// property returns zero for a property that the device lacks.
func property[T any](device Device, key *propertyKey) T {
	var value, zero T
	var kind uint32
	size := uint32(unsafe.Sizeof(value))
	if asError(getProperty(device, key, &kind, unsafe.Pointer(&value), &size, 0)) != nil {
		return zero
	}
	return value
}

// asError combines a binding's two results into one error. Wine's stubs succeed without writing their outputs, so
// callers also check for an output that is still zero.
func asError(code configRet, missing error) error {
	if code != 0 {
		return code
	}
	return missing
}
