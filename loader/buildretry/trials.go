package buildretry

import (
	"clmux/icd"
	"clmux/icd/translate"
	"clmux/internal/cl"
	"clmux/internal/native"
)

// refusesOptionsAlone tries the options on a source that cannot be at fault, since most drivers give one code for a fault in either.
func (b *build) refusesOptionsAlone() bool {
	const harmless = "__kernel void clmux_options(void) {}\n"
	var memory native.Scratch
	defer memory.Release()
	block, ok := memory.Take(len(harmless) + 1)
	if !ok {
		return false
	}
	copy(block.Bytes(), harmless)
	status, wasTried := b.tryOnSource(block.Address, b.call.Args[optionsAt])
	return wasTried && status != cl.Success
}

// copyBuildsWith tries options on a copy of the program.
func (b *build) copyBuildsWith(options uint64) (builds bool) {
	b.withSource(func(source []byte) {
		status, wasTried := b.tryOnSource(native.AddressOf(&source[0]), options)
		builds = wasTried && status == cl.Success
	})
	return builds
}

// tryOnSource makes the call on a new program, which it then releases.
func (b *build) tryOnSource(source uintptr, options uint64) (status cl.Status, wasTried bool) {
	context := number(b.vendor, b.call, cl.GetProgramInfo, b.call.Args[0], cl.ProgramContext, native.WordSize)
	if context == 0 {
		return status, false
	}
	list := native.At[uintptr](native.AddressOf(&b.call.Scratch[0]))
	*list = source
	program, _ := b.vendor.Invoke(cl.CreateProgramWithSource, context, 1, uint64(native.AddressOf(list)), 0, 0)
	if program == 0 {
		return status, false
	}
	status = b.try(uint64(program), options, 0).status
	b.release(uint64(program))
	return status, true
}

// withSource passes use the program's source, if it has one.
func (b *build) withSource(use func(source []byte)) {
	b.vendor.WithInfo(cl.GetProgramInfo, func(source []byte) {
		if len(source) > 1 {
			use(source)
		}
	}, b.call.Args[0], cl.ProgramSource)
}

// number is translate.Number, but returns 0 if the query fails.
func number(vendor *icd.Vendor, call *translate.Call, slot cl.Slot, object, query uint64, size uintptr) uint64 {
	if answer, status := translate.Number(vendor, call, slot, object, query, int(size)); status == cl.Success {
		return answer
	}
	return 0
}
