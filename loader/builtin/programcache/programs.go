package programcache

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/internal/digest"
	"clmux/internal/native"
	"clmux/internal/records"
	"clmux/loader/builtin"
)

// The stages of a program. Only its first build is cached.
const (
	unbuilt int32 = iota
	// loading lasts while the cache is searched, and a binary is built.
	loading
	fromSource
	fromBinary
	uncached
)

// program lies in its record, whose count is the program's references and those of its kernels. We hold one reference in the
// driver while the record lasts, so that a kernel from the binary can still give back the handle.
type program struct {
	// key is the hash of the source until the first build, and then the key of its entry.
	key    digest.Sum
	handle uint64
	// binary is the program that was made from the cached binary, and twin the one that twinOf has built. Each may be 0.
	binary, twin atomic.Uint64
	stage        atomic.Int32
	kernels      atomic.Int32
	// texts has read the source, and goes on with the options.
	texts scanner
}

func (c *cache) findProgram(handle uint64) *program {
	if list, found := c.programs.Find(uintptr(handle)); found {
		return &native.ValuesIn[program](list.Bytes())[0]
	}
	return nil
}

func (c *cache) createProgram(call *builtin.Call) {
	if c.next.Forward(call); call.Status != cl.Success || call.Value == 0 {
		return
	}
	driver, isCached := c.drivers.Find(native.AddressOf(c.driverOf(call.Args[0])))
	if !isCached || c.isSuspended.Load() {
		return
	}
	var hash digest.Hash
	hash.Write(driver.Bytes())
	// On 32 bits Go would allocate a variable of type program, to align its atomics.
	var words [unsafe.Sizeof(program{}) / 8]uint64
	p := (*program)(unsafe.Pointer(&words))
	p.handle = call.Value
	if obstacle := p.texts.hashSource(&hash, int(uint32(call.Args[1])), uintptr(call.Args[2]), uintptr(call.Args[3])); obstacle != "" {
		c.log.Print(diag.Drivers, logPrefix, "a program is not cached, since its source ", obstacle)
		return
	}
	p.key = hash.Sum()
	if c.next.Call(cl.RetainProgram, p.handle) == cl.Success {
		c.programs.Add(uintptr(p.handle), words[:], func() {
			c.next.Call(cl.ReleaseProgram, call.Value)
			c.next.Call(cl.ReleaseProgram, call.Value)
		})
	}
}

func (c *cache) hold(p *program) { c.programs.Retain(uintptr(p.handle)) }

// letGo undoes hold, or a reference of the program's. p must not be used afterwards.
func (c *cache) letGo(p *program) {
	handle, isLast := p.handle, false
	var binary, twin uint64
	c.programs.Release(uintptr(handle), func() records.Outcome {
		isLast, binary, twin = true, p.binary.Load(), p.twin.Load()
		return records.Gone
	})
	if isLast {
		c.programAnswers.Forget(uintptr(handle))
		c.release(binary)
		c.release(twin)
		c.release(handle)
	}
}

func (c *cache) release(program uint64) {
	if program != 0 {
		c.next.Call(cl.ReleaseProgram, program)
	}
}

func (c *cache) serveProgram(call *builtin.Call, p *program) {
	switch cl.Slot(call.Slot) {
	case cl.RetainProgram:
		if c.next.Forward(call); call.Status == cl.Success {
			c.hold(p)
		}
	case cl.ReleaseProgram:
		if c.next.Forward(call); call.Status == cl.Success {
			c.letGo(p)
		}
	case cl.BuildProgram, cl.CompileProgram:
		c.hold(p) // The callback may release the program.
		c.build(call, p)
		c.letGo(p)
	case cl.GetProgramInfo:
		c.programInfo(call, p)
	case cl.GetProgramBuildInfo:
		c.buildInfo(call, p)
	default:
		c.createKernels(call, p)
	}
}

func (c *cache) programInfo(call *builtin.Call, p *program) {
	switch query := call.Args[1]; {
	case query == cl.ProgramReferenceCount:
		if c.next.Forward(call); call.Status == cl.Success && call.Args[3] != 0 {
			count := native.At[uint32](uintptr(call.Args[3]))
			*count--
			if binary := p.binary.Load(); binary != 0 { // Some drivers count a program's kernels.
				*count += uint32(max(c.next.Number(cl.GetProgramInfo, binary, query), 1)) - 1
			}
		}
	case p.stage.Load() != fromBinary, query == cl.ProgramSource, query == cl.ProgramIL:
		c.next.Forward(call)
	case !c.answersOf(p).reply(call, 0):
		c.forwardOn(call, p.binary.Load())
	}
}

func (c *cache) buildInfo(call *builtin.Call, p *program) {
	if p.stage.Load() != fromBinary {
		c.next.Forward(call)
		return
	}
	index := -1
	c.withDevices(p, func(devices []uintptr) { index = slices.Index(devices, uintptr(call.Args[1])) })
	if index < 0 || !c.answersOf(p).reply(call, index) {
		c.forwardOn(call, p.binary.Load())
	}
}

// answersOf returns the stored answers of a program that stands on a binary, or once did.
func (c *cache) answersOf(p *program) answers {
	list, _ := c.programAnswers.Find(uintptr(p.handle))
	return list.Bytes()
}

// withDevices passes use the program's devices, in memory that C may be given.
func (c *cache) withDevices(p *program, use func(devices []uintptr)) {
	c.next.WithInfo(cl.GetProgramInfo, func(answer []byte) { use(native.ValuesIn[uintptr](answer)) }, p.handle, cl.ProgramDevices)
}
