// Package d3dkmt asks the display kernel for its adapters and their registry values.
package d3dkmt

import (
	"errors"
	"strconv"
	"unsafe"

	"golang.org/x/sys/windows"
)

//sys enumAdapters(list *adapterList) (status ntStatus, err error) [false] = gdi32.D3DKMTEnumAdapters2?
//sys queryAdapterInfo(query *adapterQuery) (status ntStatus, err error) [false] = gdi32.D3DKMTQueryAdapterInfo?
//sys closeAdapter(handle *uint32) (status ntStatus, err error) [false] = gdi32.D3DKMTCloseAdapter?

// Adapter is D3DKMT_ADAPTERINFO. Close it after use.
type Adapter struct {
	handle uint32
	LUID   windows.LUID
	_, _   uint32
}

// adapterList is D3DKMT_ENUMADAPTERS2.
type adapterList struct {
	count    uint32
	adapters *Adapter
}

// adapterQuery is D3DKMT_QUERYADAPTERINFO.
type adapterQuery struct {
	handle uint32
	kind   uint32
	data   *registryQuery
	size   uint32
}

// registryQuery is D3DDDI_QUERYREGISTRY_INFO. The value starts at output and runs past the end.
type registryQuery struct {
	key        uint32
	flags      uint32
	name       [windows.MAX_PATH]uint16
	valueType  uint32
	_          uint32
	outputSize uint32
	status     uint32
	output     [4]uint16
}

const (
	maxAdapters  = 1 << 10
	maxValueSize = 1 << 20
	attempts     = 4 // Adapters and values can change between asking for a size and using it.
)

// ErrNoValue says that an adapter has no value of that name and type.
var ErrNoValue = errors.New("no such value")

// Adapters opens every adapter. A system without these calls has none.
func Adapters() ([]Adapter, error) {
	if procD3DKMTEnumAdapters2.Find() != nil || procD3DKMTQueryAdapterInfo.Find() != nil || procD3DKMTCloseAdapter.Find() != nil {
		return nil, nil
	}
	err := error(errBufferTooSmall)
	for attempt := 0; attempt < attempts && errors.Is(err, errBufferTooSmall); attempt++ {
		var list adapterList
		if err = asError(enumAdapters(&list)); err != nil {
			continue
		}
		if list.count == 0 {
			return nil, nil
		}
		adapters := make([]Adapter, min(list.count, maxAdapters))
		list = adapterList{count: uint32(len(adapters)), adapters: &adapters[0]}
		if err = asError(enumAdapters(&list)); err == nil {
			return adapters[:min(list.count, uint32(len(adapters)))], nil
		}
	}
	return nil, err
}

// Close releases the adapter's handle.
func (a Adapter) Close() { _, _ = closeAdapter(&a.handle) }

// Paths reads a string or multi-string value of the adapter's key. The kernel
// translates the paths in it, for a container or a virtual machine.
func (a Adapter) Paths(name string, valueType uint32) ([]uint16, error) {
	const queryRegistry, adapterKey, translatePath = 48, 1, 1
	const success, overflow = 0, 1
	valueSize := uint32(0)
	for range attempts {
		size := uint32(unsafe.Sizeof(registryQuery{})) + valueSize
		query := (*registryQuery)(unsafe.Pointer(&make([]uint64, size/8+1)[0]))
		query.key, query.flags, query.valueType = adapterKey, translatePath, valueType
		copy(query.name[:], windows.StringToUTF16(name))
		err := asError(queryAdapterInfo(&adapterQuery{handle: a.handle, kind: queryRegistry, data: query, size: size}))
		switch {
		case err != nil || query.status != success && query.status != overflow:
			return nil, ErrNoValue
		case query.outputSize > maxValueSize:
			return nil, errors.New("it is over 1 MiB")
		case query.status == success:
			// Microsoft documents outputSize in bytes in some places and in characters in others, so rely on the terminator.
			return unsafe.Slice(&query.output[0], int(valueSize/2)+len(query.output)), nil
		}
		valueSize = query.outputSize
	}
	return nil, errors.New("its size keeps changing")
}

// ntStatus is an NTSTATUS. The Error method of windows.NTStatus needs package fmt, which the library cannot link.
type ntStatus uint32

const errBufferTooSmall = ntStatus(windows.STATUS_BUFFER_TOO_SMALL)

func (f ntStatus) Error() string {
	return windows.NTStatus(f).Errno().Error() + " (NTSTATUS 0x" + strconv.FormatUint(uint64(f), 16) + ")"
}

// asError combines a binding's two results into one error.
func asError(status ntStatus, missing error) error {
	if int32(status) < 0 {
		return status
	}
	return missing
}
