package dispatch

import (
	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader"
)

// platforms returns the platforms that the program currently sees.
func (d *Dispatcher) platforms() []loader.Platform {
	if snapshot := d.snapshot.Load(); snapshot != nil {
		return snapshot.Platforms
	}
	return nil
}

func (d *Dispatcher) findPlatform(id uintptr) *loader.Platform {
	platforms := d.platforms()
	for i := range platforms {
		if platforms[i].ID == id {
			return &platforms[i]
		}
	}
	return nil
}

// listPlatforms implements clGetPlatformIDs.
func (d *Dispatcher) listPlatforms(capacity uint32, list, countOut uintptr) cl.Status {
	if !hasOutput(capacity, list, countOut) {
		return cl.InvalidValue
	}
	platforms := d.platforms()
	// The Khronos loader sets the unused entries to NULL, while ocl-icd leaves them alone and so tolerates an overstated
	// capacity. To suit both kinds of program, clear them only if no count is returned or there is no platform.
	clearsSpare := countOut == 0 || len(platforms) == 0
	for i := 0; list != 0 && uint32(i) < capacity && (i < len(platforms) || clearsSpare); i++ {
		var id uintptr
		if i < len(platforms) {
			id = platforms[i].ID
		}
		setHandle(list, i, id)
	}
	setCount(countOut, len(platforms))
	if len(platforms) == 0 {
		return cl.PlatformNotFoundKHR
	}
	return cl.Success
}

// hasOutput reports whether a function that lists handles was given somewhere to put its answer.
func hasOutput(capacity uint32, list, countOut uintptr) bool {
	return list != 0 && capacity != 0 || list == 0 && countOut != 0
}

func setHandle(list uintptr, index int, handle uintptr) {
	*native.At[uintptr](list + uintptr(index)*native.WordSize) = handle
}

func setCount(countOut uintptr, count int) {
	if countOut != 0 {
		*native.At[uint32](countOut) = uint32(count)
	}
}

// DefaultPlatform returns the platform that NULL stands for, or 0.
func (d *Dispatcher) DefaultPlatform() uintptr {
	if snapshot := d.snapshot.Load(); snapshot != nil && snapshot.Default != nil {
		return snapshot.Default.ID
	}
	return 0
}

// ContextPlatform returns the platform that context properties name, or else the default one; or 0 if it is not valid.
func (d *Dispatcher) ContextPlatform(properties uintptr) uintptr {
	switch id, isNamed := platformProperty(properties); {
	case !isNamed:
		return d.DefaultPlatform()
	case d.isPlatform(id):
		return id
	default:
		return 0
	}
}

// NamesUnknownPlatform reports whether context properties name a platform that is neither NULL nor valid.
func (d *Dispatcher) NamesUnknownPlatform(properties uintptr) bool {
	id, _ := platformProperty(properties)
	return id != 0 && !d.isPlatform(id)
}

func platformProperty(properties uintptr) (id uintptr, found bool) {
	for ; properties != 0 && *native.At[uintptr](properties) != 0; properties += 2 * native.WordSize {
		if pair := native.At[[2]uintptr](properties); pair[0] == cl.ContextPlatform {
			return pair[1], true
		}
	}
	return 0, false
}

// isPlatform also accepts any other ICD object, because a driver may return platform handles
// that differ from those that it lists, and the program may have loaded a driver by itself.
func (d *Dispatcher) isPlatform(id uintptr) bool {
	if d.findPlatform(id) != nil {
		return true
	}
	return !d.vendorSet().isStandalone() && icd.IsObject(id)
}
