package observe

import (
	"bytes"

	"clmux/internal/cl"
	"clmux/internal/native"
)

const fnvBasis, fnvPrime = 0xCBF29CE484222325, 0x100000001B3

// digest hashes what a new program was made from, so that the report can tell different programs from copies of one. It is 0 for any other call.
func (o *observer) digest(call *observedCall) uint64 {
	args, hash := &call.Args, uint64(fnvBasis)
	switch cl.Slot(call.Slot) {
	case cl.CreateProgramWithSource:
		lengths := o.handlesAt(call, args[3], args[1])
		for i, text := range o.handlesAt(call, args[2], args[1]) {
			length := ^uintptr(0)
			if i < len(lengths) && lengths[i] != 0 {
				length = lengths[i]
			}
			hash = hashMemory(hash, text, length, true)
		}
	case cl.CreateProgramWithBinary:
		lengths, binaries := o.handlesAt(call, args[3], args[1]), o.handlesAt(call, args[4], args[1])
		for i := range min(len(lengths), len(binaries)) {
			hash = hashMemory(hash, binaries[i], lengths[i], false)
		}
	case cl.CreateProgramWithIL:
		hash = hashMemory(hash, uintptr(args[1]), uintptr(args[2]), false)
	default:
		return 0
	}
	return hash
}

// hashMemory continues an FNV-1a hash over as much of the memory as can be read. Package hash/fnv would link type descriptors.
func hashMemory(hash uint64, address, length uintptr, endsAtNUL bool) uint64 {
	for hasEnded := false; length > 0 && !hasEnded && native.Readable(address, 1); {
		size := min(length, pageSize-address%pageSize)
		data := native.SliceAt[byte](address, int(size))
		if endsAtNUL {
			data = upToTerminator(data, 1, false)
			data, hasEnded = bytes.CutSuffix(data, []byte{0})
		}
		hash, address, length = hashBytes(hash, data), address+size, length-size
	}
	return hash
}

func hashBytes(hash uint64, data []byte) uint64 {
	for _, b := range data {
		hash = (hash ^ uint64(b)) * fnvPrime
	}
	return hash
}
