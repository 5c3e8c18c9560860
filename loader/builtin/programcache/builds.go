package programcache

import (
	"slices"
	"strings"

	"clmux/internal/buildoptions"
	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/internal/native"
	"clmux/loader/builtin"
)

// The positions of the arguments of clBuildProgram.
const deviceCountAt, devicesAt, callbackAt, userDataAt = 1, 2, 4, 5

func (c *cache) build(call *builtin.Call, p *program) {
	if !p.stage.CompareAndSwap(unbuilt, loading) {
		c.rebuild(call, p)
		return
	}
	isServed := false
	c.withDevices(p, func(devices []uintptr) {
		obstacle := c.obstacleTo(call, p, devices)
		if obstacle == "" {
			p.key, obstacle = c.keyOf(p, call, devices)
		}
		if isServed = obstacle == ""; !isServed {
			c.log.Print(diag.Drivers, logPrefix, "a program is not cached, since ", obstacle)
			return
		}
		c.recent.add(p.key)
		if !c.load(call, p, devices) {
			c.buildAndStore(call, p, devices)
		}
	})
	if !isServed {
		p.stage.Store(uncached)
		c.next.Forward(call)
	}
}

// obstacleTo says why a program's first build cannot be cached, or returns "".
func (c *cache) obstacleTo(call *builtin.Call, p *program, devices []uintptr) string {
	count, list := int(uint32(call.Args[deviceCountAt])), uintptr(call.Args[devicesAt])
	switch {
	case c.isSuspended.Load():
		return "the cache is not in use"
	case cl.Slot(call.Slot) == cl.CompileProgram:
		return "it is compiled and linked in two steps"
	case len(devices) == 0, list == 0 && count != 0, list != 0 && !slices.Equal(native.SliceAt[uintptr](list, count), devices):
		return "it is not built for all of its context's devices"
	case call.Args[callbackAt] == 0 && call.Args[userDataAt] != 0:
		return "its build is not valid"
	default:
		return p.texts.obstacleIn(buildoptions.Text(call.Args[buildoptions.At]))
	}
}

// load serves a build from the cache, and reports whether it could.
func (c *cache) load(call *builtin.Call, p *program, devices []uintptr) bool {
	isStored := c.store.Read(p.key, func(content []byte) {
		entry := answers(content)
		if p.binary.Store(c.buildBinaries(call, entry, devices)); p.binary.Load() != 0 {
			c.programAnswers.Add(uintptr(p.handle), native.ValuesIn[uint64](entry.before(binaries)), func() { p.stage.Store(uncached) })
		}
	})
	if p.binary.Load() == 0 {
		if isStored {
			c.log.Print(diag.Drivers, logPrefix, "the driver has refused a stored binary, so it is dropped")
			c.store.Remove(p.key)
		}
		return false
	}
	p.stage.Store(fromBinary)
	c.log.Print(diag.Drivers, logPrefix, "a program is built from its stored binary")
	call.Status = cl.Success
	if callback := uintptr(call.Args[callbackAt]); callback != 0 {
		native.Call(callback, uintptr(p.handle), uintptr(call.Args[userDataAt]))
	}
	return true
}

// buildBinaries returns a program that has been built from an entry's binaries, or 0.
func (c *cache) buildBinaries(call *builtin.Call, entry answers, devices []uintptr) uint64 {
	var memory native.Scratch
	defer memory.Release()
	block, ok := memory.Take(2 * len(devices) * int(native.WordSize))
	if !ok {
		return 0
	}
	words := native.ValuesIn[uintptr](block.Bytes())
	sizes, addresses := words[:len(devices)], words[len(devices):]
	for i := range devices {
		binary, _, _ := entry.find(binaries, i)
		if len(binary) == 0 {
			return 0
		}
		sizes[i], addresses[i] = uintptr(len(binary)), native.AddressOf(&binary[0])
	}
	context := c.next.Number(cl.GetProgramInfo, call.Args[0], cl.ProgramContext)
	program, status := c.next.Invoke(cl.CreateProgramWithBinary, context, uint64(len(devices)), addressOf(devices), addressOf(sizes), addressOf(addresses), 0, 0)
	if status != cl.Success || c.next.Call(cl.BuildProgram, program, 0, 0, call.Args[buildoptions.At], 0, 0) != cl.Success {
		c.release(program)
		return 0
	}
	return program
}

func addressOf[T any](values []T) uint64 { return uint64(native.AddressOf(&values[0])) }

// buildAndStore forwards a build, and stores its result.
func (c *cache) buildAndStore(call *builtin.Call, p *program, devices []uintptr) {
	var entry answerWriter
	defer entry.release()
	// The callback may free the options.
	options := buildoptions.Text(call.Args[buildoptions.At])
	copy(entry.add(givenOptions, 0, cl.Success, len(options)+1), options)
	p.stage.Store(fromSource)
	if c.next.Forward(call); call.Status != cl.Success || p.stage.Load() != fromSource || c.isSuspended.Load() {
		return
	}
	for i, handle := range devices {
		device := uint64(handle)
		// A stored build runs its callback at once, so it is stored only where the driver would have done the same.
		if call.Args[callbackAt] != 0 && c.next.Number(cl.GetProgramBuildInfo, p.handle, device, cl.ProgramBuildStatus) != cl.BuildSuccess {
			c.log.Print(diag.Drivers, logPrefix, "a program is not cached, since the driver has returned before building it")
			return
		}
		if options, _, _ := entry.written().find(givenOptions, 0); c.mayShareVariables(p, device, cl.TextIn(options)) {
			c.log.Print(diag.Drivers, logPrefix, "a program is not cached, since Intel's extensions can reach its variables")
			return
		}
		for _, query := range [...]uint64{cl.ProgramBuildOptions, cl.ProgramBuildLog, cl.ProgramBinaryType} {
			c.writeAnswer(&entry, i, cl.GetProgramBuildInfo, p.handle, device, query)
		}
	}
	c.writeAnswer(&entry, 0, cl.GetProgramInfo, p.handle, cl.ProgramKernelNames)
	if !c.writeBinaries(&entry, p, len(devices)) {
		c.log.Print(diag.Drivers, logPrefix, "a program is not cached, since the driver gives no binary")
	} else if err := c.store.Write(p.key, entry.written()); err == nil {
		c.log.Print(diag.Drivers, logPrefix, "a program is built from source, and stored")
	} else if c.log.Wants(diag.Drivers) { // Windows's text for an error is allocated.
		c.log.Print(diag.Drivers, logPrefix, "a program cannot be stored: ", err.Error())
	}
}

// writeBinaries reports whether the entry is then complete.
func (c *cache) writeBinaries(entry *answerWriter, p *program, deviceCount int) (isComplete bool) {
	c.next.WithInfo(cl.GetProgramInfo, func(answer []byte) {
		words := native.ValuesIn[uintptr](answer)
		if len(words) != deviceCount || slices.Contains(words, 0) {
			return
		}
		for i, size := range words {
			entry.add(binaries, i, cl.Success, int(size))
		}
		if entry.hasFailed {
			return
		}
		for i := range words { // The sizes give way to the addresses, now that the entry will not move.
			binary, _, _ := entry.written().find(binaries, i)
			words[i] = native.AddressOf(&binary[0])
		}
		isComplete = c.next.Call(cl.GetProgramInfo, p.handle, cl.ProgramBinaries, uint64(len(answer)), addressOf(words), 0) == cl.Success
	}, p.handle, cl.ProgramBinarySizes)
	return isComplete
}

// rebuild serves a program's later builds. What they do depends on the first, so one that the cache has served is now made in earnest.
func (c *cache) rebuild(call *builtin.Call, p *program) {
	stage, standIn := p.stage.Load(), uint64(0)
	if stage == loading {
		call.Status = cl.InvalidOperation
		return
	}
	if stage == fromBinary && c.buildSource(p, p.handle) == cl.Success && p.kernels.Load() > 0 {
		// The driver decides whether a program that has kernels can be built, so it must see one.
		name, _, _ := strings.Cut(c.kernelNames(p), ";")
		standIn = c.newKernel(p.handle, name)
	}
	p.stage.Store(uncached)
	if c.next.Forward(call); standIn != 0 {
		c.next.Call(cl.ReleaseKernel, standIn)
	}
	if call.Status == cl.InvalidOperation && p.kernels.Load() > 0 { // The first build stands, and new kernels must share the old ones' variables.
		p.stage.Store(stage)
	}
}

// link builds any input that stands on a binary. Few drivers can link a program that has been built.
func (c *cache) link(call *builtin.Call) {
	const countAt, inputsAt = 4, 5
	if inputs := uintptr(call.Args[inputsAt]); inputs != 0 {
		for _, input := range native.SliceAt[uintptr](inputs, int(uint32(call.Args[countAt]))) {
			if p := c.findProgram(uint64(input)); p != nil && p.stage.Load() == fromBinary {
				c.buildSource(p, p.handle)
			}
		}
	}
	c.next.Forward(call)
}

// buildSource repeats the build that the cache has served, on the program or on a copy of it.
func (c *cache) buildSource(p *program, handle uint64) cl.Status {
	options, _, _ := c.answersOf(p).find(givenOptions, 0)
	if len(options) == 0 {
		return cl.OutOfHostMemory
	}
	return c.next.Call(cl.BuildProgram, handle, 0, 0, addressOf(options), 0, 0)
}

// twinOf returns a copy of a program that has been built from source, or 0. Building the program itself could race other threads' calls on it.
func (c *cache) twinOf(p *program) uint64 {
	if twin := p.twin.Load(); twin != 0 {
		return twin
	}
	c.log.Print(diag.Drivers, logPrefix, "a program's source is built after all, since it is asked about a kernel for the first time")
	var twin uint64
	c.next.WithInfo(cl.GetProgramInfo, func(source []byte) {
		if len(source) > 1 {
			list := [...]uintptr{native.AddressOf(&source[0])}
			twin, _ = c.next.Invoke(cl.CreateProgramWithSource, c.next.Number(cl.GetProgramInfo, p.handle, cl.ProgramContext), 1, addressOf(list[:]), 0, 0)
		}
	}, p.handle, cl.ProgramSource)
	if twin != 0 && (c.buildSource(p, twin) != cl.Success || !p.twin.CompareAndSwap(0, twin)) {
		c.release(twin)
	}
	return p.twin.Load()
}
