package programcache

import (
	"math"
	"strings"
	"sync/atomic"

	"clmux/internal/buildoptions"
	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/internal/digest"
	"clmux/internal/native"
	"clmux/loader/builtin"
)

// bypassing are the extension functions that take a built program. They go straight to the driver, which would find it unbuilt.
const bypassing = "clGetDeviceFunctionPointerINTEL clGetDeviceGlobalVariablePointerINTEL clEnqueueReadGlobalVariableINTEL " +
	"clEnqueueWriteGlobalVariableINTEL clEnqueueReadHostPipeINTEL clEnqueueWriteHostPipeINTEL clGetProfileDataDeviceIntelFPGA"

// mayShareVariables reports whether a built program has variables that the host could reach through those functions. Such a program is
// never stored, since its host may look one up only now and then.
func (c *cache) mayShareVariables(p *program, device uint64, options string) (may bool) {
	// Before 2.0 there are only constants, which count in the size too.
	if standard, isGiven := buildoptions.Standard(options); !isGiven || standard != 0 && standard < cl.Version20 {
		return false
	}
	c.withText(cl.GetPlatformInfo, c.next.Number(cl.GetDeviceInfo, device, cl.DevicePlatform), cl.PlatformName, func(name string) {
		may = strings.HasPrefix(name, "Intel") && c.next.Number(cl.GetProgramBuildInfo, p.handle, device, cl.ProgramGlobalVariableSize) != 0
	})
	return may
}

// recentKeys holds the keys of the process's latest builds.
type recentKeys struct {
	count atomic.Uint32
	keys  [256]digest.Sum
}

func (r *recentKeys) add(key digest.Sum) { r.keys[(r.count.Add(1)-1)%uint32(len(r.keys))] = key }

// lookUp suspends the cache if the program gets one of those functions. It may have built first, so what it stored is dropped too.
func (c *cache) lookUp(call *builtin.Call) {
	if c.next.Forward(call); call.Value == 0 {
		return
	}
	name := native.StringAt(uintptr(call.Args[call.Function().ParamCount-1]), math.MaxInt)
	for function := range strings.FieldsSeq(bypassing) {
		if function != name || c.isSuspended.Swap(true) {
			continue
		}
		c.log.Print(diag.Drivers, logPrefix, "not used, since the program has looked up ", name)
		for _, key := range c.recent.keys[:min(c.recent.count.Load(), uint32(len(c.recent.keys)))] {
			c.store.Remove(key)
		}
	}
}
