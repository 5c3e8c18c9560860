package translate

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"clmux/internal/cl"
	"clmux/internal/native"
)

// The methods here convert between the sub-devices of OpenCL 1.2 and those of cl_ext_device_fission.

const fissionExtension = "cl_ext_device_fission"

// The schemes of a partition, as indices of partitionFormat.schemes.
const (
	equally = iota
	byCounts
	byAffinity
	byNames // In the core's format, this comes from cl_intel_device_partition_by_names.
)

// partitionFormat is how the core or the extension writes a partition's properties.
type partitionFormat struct {
	itemSize int
	schemes  [4]int64
	// domains are NUMA, the caches from L4 to L1, and the next that can be partitioned.
	domains [6]int64
}

var (
	coreFormat    = partitionFormat{wordSize, [...]int64{0x1086, 0x1087, 0x1088, 0x4052}, [...]int64{1, 2, 4, 8, 16, 32}}
	fissionFormat = partitionFormat{8, [...]int64{0x4050, 0x4051, 0x4053, 0x4052}, [...]int64{0x10, 4, 3, 2, 1, 0x100}}
)

// partitionList reads the items of a list. After the last it gives zeros.
type partitionList struct {
	format  *partitionFormat
	address uintptr
	left    int
}

// programsList returns a list of which only the terminator shows the end.
func programsList(format *partitionFormat, address uint64) partitionList {
	if address == 0 {
		return partitionList{format: format}
	}
	return partitionList{format, uintptr(address), math.MaxInt}
}

// fissionList returns the list in a driver's answer.
func fissionList(answer []byte) partitionList {
	if len(answer) == 0 {
		return partitionList{format: &fissionFormat}
	}
	return partitionList{&fissionFormat, native.AddressOf(&answer[0]), len(answer) / fissionFormat.itemSize}
}

func (l *partitionList) next() int64 {
	if l.left == 0 {
		return 0
	}
	item := native.SliceAt[byte](l.address, l.format.itemSize)
	l.address, l.left = l.address+uintptr(len(item)), l.left-1
	if len(item) == 4 {
		return int64(int32(binary.NativeEndian.Uint32(item)))
	}
	return int64(binary.NativeEndian.Uint64(item))
}

// partitionWriter measures a list, and also writes it unless out is nil.
type partitionWriter struct {
	format *partitionFormat
	out    []byte
	size   int
}

func (w *partitionWriter) put(item int64) {
	switch {
	case w.size+w.format.itemSize > len(w.out):
	case w.format.itemSize == 4:
		// A number that does not fit must stay invalid.
		binary.NativeEndian.PutUint32(w.out[w.size:], uint32(min(max(item, math.MinInt32), math.MaxInt32)))
	default:
		binary.NativeEndian.PutUint64(w.out[w.size:], uint64(item))
	}
	w.size += w.format.itemSize
}

// convertPartition returns the size of a partition's properties in another format, or 0 if they are not valid. It
// writes them unless out is nil.
func convertPartition(list partitionList, to *partitionFormat, out []byte) (size int) {
	w, scheme := partitionWriter{format: to, out: out}, slices.Index(list.format.schemes[:], list.next())
	if scheme < 0 {
		return 0
	}
	w.put(to.schemes[scheme])
	switch scheme {
	case equally:
		w.put(list.next())
	case byAffinity:
		domain := slices.Index(list.format.domains[:], list.next())
		if domain < 0 {
			return 0
		}
		w.put(to.domains[domain])
	default:
		var end int64
		if scheme == byNames {
			end = -1
		}
		for list.left > 0 {
			item := list.next()
			if item == end {
				break
			}
			w.put(item)
		}
		w.put(end)
	}
	if list.next() != 0 { // Only one scheme is allowed.
		return 0
	}
	w.put(0)
	return w.size
}

// convertProperties returns the address of a call's properties in another format, which lie in memory.
func convertProperties(call *Call, from, to *partitionFormat, memory *native.Scratch) (uint64, cl.Status) {
	list := programsList(from, call.Args[1])
	size := convertPartition(list, to, nil)
	if size == 0 {
		return 0, cl.InvalidValue
	}
	block, ok := memory.Take(size)
	if !ok {
		return 0, cl.OutOfHostMemory
	}
	convertPartition(list, to, block.Bytes())
	return uint64(block.Address), cl.Success
}

// subDevicesThroughFission counts the sub-devices first. Given a short array, the core function must fail, but the
// extension's would fill it.
func (t *Translator) subDevicesThroughFission(call *Call) cl.Status {
	device, capacity, out, count := call.Args[0], call.Args[2], call.Args[3], &call.scratch().answer
	var memory native.Scratch
	defer memory.Release()
	properties, status := convertProperties(call, &coreFormat, &fissionFormat, &memory)
	if status != cl.Success {
		return status
	}
	if subject := t.subjectOf(call); subject.lacks(cl.Version12, fissionExtension) {
		return call.refuseForDevice(wholeFunction, cl.InvalidValue)
	}
	*count = 0
	if status = t.callEquivalent(call, device, properties, 0, 0, address(count)); status == cl.Success && out != 0 {
		if capacity < *count {
			return cl.InvalidValue
		}
		status = t.callEquivalent(call, device, properties, *count, out, address(count))
	}
	switch status {
	case cl.Success:
		storeCount(call.Args[4], *count)
	case cl.DevicePartitionFailedEXT:
		return cl.DevicePartitionFailed
	case cl.InvalidPartitionCountEXT:
		return cl.InvalidDevicePartitionCount
	case cl.InvalidPartitionNameEXT, cl.InvalidProperty:
		return cl.InvalidValue
	}
	return status
}

func (t *Translator) subDevicesThroughCore(call *Call) cl.Status {
	device, capacity, out, countOut, count := call.Args[0], call.Args[2], call.Args[3], call.Args[4], &call.scratch().answer
	if out != 0 && capacity == 0 || out == 0 && countOut == 0 {
		return cl.InvalidValue
	}
	var memory native.Scratch
	defer memory.Release()
	properties, status := convertProperties(call, &fissionFormat, &coreFormat, &memory)
	if status != cl.Success {
		return status
	}
	*count = 0
	if status = t.vendor.Call(cl.CreateSubDevices, device, properties, 0, 0, address(count)); status == cl.Success && out != 0 {
		status = t.createFirstSubDevices(device, properties, *count, native.SliceAt[uintptr](uintptr(out), int(min(capacity, *count))))
	}
	switch status {
	case cl.Success:
		storeCount(countOut, *count)
	case cl.DevicePartitionFailed:
		return cl.DevicePartitionFailedEXT
	case cl.InvalidDevicePartitionCount:
		return cl.InvalidPartitionCountEXT
	}
	return status
}

// createFirstSubDevices makes all count sub-devices of a partition, and releases those that do not fit in out.
func (t *Translator) createFirstSubDevices(device, properties, count uint64, out []uintptr) cl.Status {
	var memory native.Scratch
	defer memory.Release()
	block, ok := memory.Take(int(count) * wordSize)
	if !ok {
		return cl.OutOfHostMemory
	}
	status := t.vendor.Call(cl.CreateSubDevices, device, properties, count, uint64(block.Address), 0)
	if all := native.SliceAt[uintptr](block.Address, int(count)); status == cl.Success {
		for _, spare := range all[copy(out, all):] {
			t.vendor.Call(cl.ReleaseDevice, uint64(spare))
		}
	}
	return status
}

func storeCount(out, count uint64) {
	if out != 0 {
		*native.At[uint32](uintptr(out)) = uint32(count)
	}
}

// fissionLimit returns the most sub-devices that the translation can make of a device, or 0 if it cannot make two.
func (q *query) fissionLimit() uint64 {
	if q.hasExtension(fissionExtension) && q.isTranslatedByEquivalent(cl.CreateSubDevices) {
		if units, _ := q.askNumber(deviceComputeUnits, 4); units > 1 {
			return units
		}
	}
	return 0
}

func (q *query) maxSubDevices() { q.number(q.fissionLimit()) }

// listedIn returns a bit for each of values that is in the answer to one of the extension's queries.
func (q *query) listedIn(param uint64, values []int64) (listed uint) {
	if q.fissionLimit() == 0 {
		return 0
	}
	q.withBytes(param, func(answer []byte) {
		for list := fissionList(answer); list.left > 0; {
			if i := slices.Index(values, list.next()); i >= 0 {
				listed |= 1 << i
			}
		}
	})
	return listed
}

func (q *query) partitionSchemes() {
	listed := q.listedIn(devicePartitionTypesEXT, fissionFormat.schemes[:byNames])
	w := partitionWriter{format: &coreFormat, out: q.reply(max(bits.OnesCount(listed), 1) * wordSize)}
	for i, scheme := range &coreFormat.schemes {
		if listed>>i&1 != 0 {
			w.put(scheme)
		}
	}
}

// affinityDomains relies on the core's domains being the bits, in order.
func (q *query) affinityDomains() {
	const nextPartitionable = 1 << 5
	listed := q.listedIn(deviceAffinityDomainsEXT, fissionFormat.domains[:])
	if listed != 0 {
		listed |= nextPartitionable
	}
	q.number(uint64(listed))
}

func (q *query) partitionType() {
	if parent, _ := q.askNumber(deviceParentEXT, wordSize); parent == 0 {
		q.zero()
		return
	}
	q.withBytes(devicePartitionStyleEXT, func(answer []byte) {
		if size := convertPartition(fissionList(answer), &coreFormat, nil); size != 0 {
			convertPartition(fissionList(answer), &coreFormat, q.reply(size))
		}
	})
}
