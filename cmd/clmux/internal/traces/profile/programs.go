package profile

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/cl"
)

// Build is one call that builds, compiles or links.
type Build struct {
	Function string          `json:"function"`
	Took     time.Duration   `json:"total_ns"`
	Options  string          `json:"options"`
	Kernels  ui.List[string] `json:"kernels"` // the first few that were created from the program
	Caller   Caller          `json:"caller"`
}

// program holds what tells one program's kernels from another's.
type program struct {
	// digest is a hash of the source, IL or binaries, or 0 if they are not known.
	digest uint64
	// constants is a hash of each specialisation constant's value, by ID.
	constants map[uint64]uint64
	// forDevice holds the results of builds that named their devices. Any other device has forOthers, which is that of
	// the latest build for all devices if there was one.
	forDevice      map[uint64]executable
	forOthers      executable
	wasBuiltForAll bool
	build          *Build
	isFromIL       bool
	// declared holds what the source says of each kernel's arguments.
	declared map[string][]permission
}

// executable is a program as one call built it.
type executable struct {
	// digest covers all that went into the build. isKnown is false if some of that was not recorded.
	digest  uint64
	isKnown bool
	options string
	caller  uint64
}

// hashOf gives the same result in every run, so that reports can be compared.
func hashOf(parts ...any) uint64 {
	hash := fnv.New64a()
	_, _ = fmt.Fprintln(hash, parts...)
	return hash.Sum64()
}

func (p *program) on(device uint64) executable {
	if p == nil {
		return executable{}
	}
	return cmp.Or(p.forDevice[device], p.forOthers)
}

func (r *replay) programOf(handle uint64) *program {
	return r.objects.find(cl.ProgramClass, handle).program
}

func (r *replay) addProgram(call *Call, digest uint64) {
	switch {
	case call.Slot == cl.CreateProgramWithBuiltInKernels:
		digest = hashOf(call.data("kernel_names"))
	case call.Slot == cl.LinkProgram || r.version == 1:
		digest = 0
	}
	r.objects.detailOf(cl.ProgramClass, call.Value).program = &program{
		digest: digest, forOthers: executable{digest, digest != 0, "", call.caller}, isFromIL: call.Slot == cl.CreateProgramWithIL,
	}
}

func (r *replay) setSpecialisationConstant(call *Call) {
	const maxConstants = 256
	p := r.programOf(call.arg("program"))
	if p == nil || len(p.constants) == maxConstants {
		return
	}
	if p.constants == nil {
		p.constants = map[uint64]uint64{}
	}
	p.constants[call.arg("spec_id")] = hashOf(call.data("spec_value"))
}

// executableFrom returns what a call that builds, compiles or links makes of a program, for a device.
func (r *replay) executableFrom(call *Call, p *program, device uint64) executable {
	made := executable{isKnown: p.digest != 0 || call.Slot == cl.LinkProgram, options: cString(call.data("options")), caller: call.caller}
	made.digest = hashOf(p.digest, p.constants, made.options)
	for _, handle := range slices.Concat(call.List("input_headers"), call.List("input_programs")) {
		input := r.programOf(handle).on(device)
		made.digest, made.isKnown = hashOf(made.digest, input.digest), made.isKnown && input.isKnown
	}
	return made
}

// beginBuild identifies a program's first build early, since its callback may launch kernels before the call returns.
func (r *replay) beginBuild(call *Call) {
	if p := r.programOf(call.args[0]); p != nil && p.build == nil {
		p.forOthers = r.executableFrom(call, p, 0)
	}
}

func (r *replay) addBuild(call *Call) {
	build := &Build{Function: call.Slot.String(), Took: call.End - call.Begin, Options: cString(call.data("options")), Caller: call.Caller()}
	if len(r.report.Builds) < maxListed {
		r.report.Builds = append(r.report.Builds, build)
	}
	p := r.programOf(cmp.Or(call.arg("program"), call.Value))
	if p == nil || call.Status != cl.Success {
		return
	}
	devices := call.List("device_list")
	if len(devices) == 0 {
		p.build, p.forOthers, p.forDevice, p.wasBuiltForAll = build, r.executableFrom(call, p, 0), nil, true
		return
	}
	if p.build = build; p.forDevice == nil {
		p.forDevice = map[uint64]executable{}
	}
	for _, device := range devices {
		made := r.executableFrom(call, p, device)
		if r.devices[device] != nil {
			p.forDevice[device] = made
		}
		if !p.wasBuiltForAll {
			p.forOthers = made
		}
	}
}

func (p *program) addKernelName(name string) {
	const maxNamed = 8
	if p != nil && p.build != nil && len(p.build.Kernels) < maxNamed && !slices.Contains(p.build.Kernels, name) {
		p.build.Kernels = append(p.build.Kernels, name)
	}
}
