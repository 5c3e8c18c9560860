package buildretry

import (
	"slices"

	"clmux/icd"
	"clmux/icd/translate"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/records"
)

// A program's record in Retrier.given has an item for each device on which its latest build was retried: the device, the size of
// the options that the program gave, and then their text, padded to whole words.
const itemHeadWords = 2

func wordsFor(size int) int { return (size + 7) / 8 }

// eachItem visits the items of a record. It stays within the record even if another thread is rewriting that.
func eachItem(list records.List, visit func(device uint64, options []byte, item []uint64)) {
	for rest := native.ValuesIn[uint64](list.Bytes()); len(rest) > itemHeadWords; {
		text := native.BytesOf(rest[itemHeadWords:])
		text = text[:min(rest[1], uint64(len(text)))]
		length := itemHeadWords + wordsFor(len(text))
		visit(rest[0], text, rest[:length])
		rest = rest[length:]
	}
}

// concernsRecords reports whether the calls of a slot read or change Retrier.given.
func concernsRecords(slot cl.Slot) bool {
	return slot == cl.GetProgramBuildInfo || slot == cl.RetainProgram || slot == cl.ReleaseProgram || cl.Functions[slot].Makes == cl.ProgramClass ||
		slot == cl.RetainKernel || slot == cl.ReleaseKernel || makesKernels(slot)
}

// letGo removes a reference to a program. Its record lingers, since a driver may allow a build while it has kernels, which are then not counted.
func (r *Retrier) letGo(program uintptr) {
	r.given.Release(program, func() records.Outcome { return records.KeptByDriver })
}

// create serves a call that makes a program, whose handle may still have the record of a released one. It returns true.
func (r *Retrier) create(vendor *icd.Vendor, call *translate.Call) bool {
	args := call.Args
	made := makeProgram(vendor, call, args[:cl.Functions[call.Slot].ParamCount])
	r.given.Forget(uintptr(made.program))
	call.Value, call.Status = made.program, made.status
	return true
}

// recordOptions notes what the program gave for a build that has succeeded with other options.
func (b *build) recordOptions() {
	// Another thread may not have finished dropping them, so each retry does it.
	b.hasRetried.Store(true)
	for slot := range cl.Slot(cl.SlotCount) {
		if concernsRecords(slot) {
			b.dropShortcuts(slot)
		}
	}
	program, itemWords := b.program(), itemHeadWords+wordsFor(len(b.options)+1)
	b.withDevices(func(devices []uintptr) {
		earlier, _ := b.given.Find(uintptr(program))
		var memory native.Scratch
		defer memory.Release()
		block, ok := memory.Take(8 * (earlier.Len() + len(devices)*itemWords))
		if !ok {
			return
		}
		words := native.ValuesIn[uint64](block.Bytes())[:0]
		eachItem(earlier, func(device uint64, _ []byte, item []uint64) {
			if device != 0 {
				words = append(words, item...)
			}
		})
		for _, device := range devices {
			item := words[len(words):][:itemWords]
			item[0], item[1] = uint64(device), uint64(len(b.options)+1)
			copy(native.BytesOf(item[itemHeadWords:]), b.options)
			words = words[:len(words)+itemWords]
		}
		b.given.Add(uintptr(program), words, records.KeepObject)
	})
	for count := number(b.vendor, b.call, cl.GetProgramInfo, program, cl.ProgramReferenceCount, 4); count > 1; count-- {
		b.given.Retain(uintptr(program))
	}
}

// forgetOptions drops the items of the devices that a build was for. It asks nothing of the driver, since a callback may have released the program.
func (b *build) forgetOptions() {
	program, devices := uintptr(b.program()), uintptr(b.call.Args[devicesAt])
	list, found := b.given.Find(program)
	if !found {
		return
	}
	if devices == 0 || !list.WasHeld() {
		b.given.Forget(program)
		return
	}
	eachItem(list, func(device uint64, _ []byte, item []uint64) {
		if slices.Contains(native.SliceAt[uintptr](devices, int(uint32(b.call.Args[deviceCountAt]))), uintptr(device)) {
			item[0] = 0
		}
	})
}

// replyWithOptions serves clGetProgramBuildInfo, if it asks for options that the driver never got.
func (r *Retrier) replyWithOptions(vendor *icd.Vendor, call *translate.Call) (hasReplied bool) {
	program, device, args := call.Args[0], call.Args[1], &call.Args
	list, found := r.given.Find(uintptr(program))
	if !found || args[2] != cl.ProgramBuildOptions || device == 0 {
		return false
	}
	// A later build may have failed.
	state := native.At[int32](native.AddressOf(&call.Scratch[0]))
	if vendor.Call(cl.GetProgramBuildInfo, program, device, cl.ProgramBuildStatus, 4, uint64(native.AddressOf(state)), 0) != cl.Success || *state != cl.BuildSuccess {
		return false
	}
	eachItem(list, func(itemDevice uint64, options []byte, _ []uint64) {
		if itemDevice == device {
			call.Status, hasReplied = icd.Reply(options, args[3], args[4], args[5]), true
		}
	})
	return hasReplied && list.IsCurrent()
}
