package observe

import (
	"math/bits"
	"slices"
	"strings"

	"clmux/internal/buildoptions"
	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/internal/native"
	"clmux/internal/tracefile"
)

// A hint names the -cl-std that mends a failed build. Only a trial build of a copy can show that one does. A trial takes time, and
// some compilers print their count of errors on standard error, so we make one only if the log may be about the language's version.

// The arguments that clBuildProgram and clCompileProgram share.
const (
	buildDeviceCount = 1 + iota
	buildDevices
	buildOptions
)

// hint is a version of OpenCL C to try, or 0. listed is empty unless the reason is that the device lacks the one that was asked for.
type hint struct {
	version cl.Version
	listed  versionSet
}

// giveHint logs and records a hint for a build or compile that has failed, if there is one.
// It gives none after a callback, which may have freed the options and released the headers.
//
//go:noinline
func (o *observer) giveHint(call *observedCall) {
	if call.failedProgram() == 0 || call.Args[call.Function().CallbackAt-1] != 0 || o.cannotMute.Load() {
		return
	}
	thread := o.system.Thread()
	call.ticks = o.clock.Ticks()
	p := o.processOf(thread, call.ticks)
	isRecording := p.recorder != nil && !p.recorder.IsStopped()
	options, isWhole := o.optionsOf(call)
	if !isWhole || !isRecording && !o.log.Wants(diag.Errors) {
		return
	}
	if h := o.findHint(call, options); h.version != 0 && o.buildsAs(h.version, call, options) {
		var room [512]byte
		text := h.append(room[:0])
		if isRecording {
			p.recorder.Write(thread, tracefile.Hint, text, call.id)
		}
		o.logText(p, thread, diag.Errors, text)
	}
}

func (o *observer) optionsOf(call *observedCall) (options string, isWhole bool) {
	const longest = 64 << 10
	options, isWhole = strings.CutSuffix(asString(o.pagesOf(call).capture(call, buildOptions, longest, call.ticks)), "\x00")
	return options, isWhole || call.Args[buildOptions] == 0
}

func (o *observer) findHint(call *observedCall, options string) (found hint) {
	asked, isGiven := buildoptions.Standard(options)
	chosen := o.handlesAt(call, call.Args[buildDevices], call.Args[buildDeviceCount])
	var suspect uint64
	o.withBuildLogs(call.Args[0], func(device uint64, log []byte) {
		isChosen := len(chosen) == 0 || slices.Contains(chosen, uintptr(device))
		if suspect == 0 && isChosen && (asked != 0 && mayRefuseVersion(asString(log)) || !isGiven && mayBeOldCode(asString(log))) {
			suspect = device
		}
	})
	switch {
	case suspect == 0:
	case isGiven:
		if listed := o.languagesOf(suspect); listed.nearest(asked) != asked {
			found = hint{listed.nearest(asked), listed}
		}
	default:
		o.withInfo(cl.GetPlatformInfo, func(name []byte) {
			if habitsOfPlatform(name)&assumesNewestLanguage != 0 {
				found.version = cl.Version12
			}
		}, o.number(cl.GetDeviceInfo, suspect, cl.DevicePlatform, native.WordSize), cl.PlatformName)
	}
	return found
}

// mayRefuseVersion is false if a log has errors that are not about -cl-std. Several drivers take versions that they do not list.
func mayRefuseVersion(log string) bool {
	return strings.Contains(log, "-cl-std") || !strings.Contains(log, "error:")
}

// mayBeOldCode reports whether a log has what Clang says of code that clashes with the names, keywords or address space that OpenCL C 2.0 added.
func mayBeOldCode(log string) bool {
	for words := range strings.SplitSeq("redefinition,redeclar,expected identifier,'generic','pipe',address space", ",") {
		if strings.Contains(log, words) {
			return true
		}
	}
	return false
}

func (o *observer) languagesOf(device uint64) (listed versionSet) {
	o.withInfo(cl.GetDeviceInfo, func(list []byte) {
		for _, item := range native.ValuesIn[cl.NameVersion](list) {
			listed.add(item.Version)
		}
	}, device, cl.DeviceOpenCLCAllVersions)
	return listed
}

// buildsAs repeats a call on a copy of its program, with another -cl-std, and reports whether that succeeds.
//
//go:noinline
func (o *observer) buildsAs(version cl.Version, call *observedCall, options string) bool {
	var room [32]byte
	var scratch native.Scratch
	defer scratch.Release()
	added := asString(appendStandard(room[:0], version))
	merged, ok := scratch.Take(len(options) + len(added) + len(" \x00"))
	if !ok {
		return false
	}
	buildoptions.AppendMerged(merged.Bytes()[:0], options, added)
	args := call.Args
	if args[0], args[buildOptions] = o.copyProgram(args[0]), uint64(merged.Address); args[0] == 0 {
		return false
	}
	status := o.ask(cl.Slot(call.Slot), args[:call.Function().ParamCount]...)
	o.ask(cl.ReleaseProgram, args[0])
	return status == cl.Success
}

// copyProgram returns a new program with the same source, or 0 if there is no source.
func (o *observer) copyProgram(program uint64) (copied uint64) {
	context := o.number(cl.GetProgramInfo, program, cl.ProgramContext, native.WordSize)
	o.withInfo(cl.GetProgramInfo, func(source []byte) {
		if len(source) > 1 && context != 0 {
			text := native.AddressOf(&source[0])
			copied, _ = o.next.Invoke(cl.CreateProgramWithSource, context, 1, uint64(native.AddressOf(&text)), 0, 0)
		}
	}, program, cl.ProgramSource)
	return copied
}

func appendStandard(out []byte, version cl.Version) []byte {
	return version.Append(append(out, buildoptions.StandardPrefix...))
}

// append appends less than 512 bytes.
func (h hint) append(out []byte) []byte {
	out = append(appendStandard(append(out, "CLMUX_BUILD_OPTIONS="...), h.version), " makes this build succeed; "...)
	if h.listed == 0 {
		return append(out, "without -cl-std, this driver assumes a newer OpenCL C"...)
	}
	out = append(out, "the device has OpenCL C "...)
	for rest := h.listed; rest != 0; {
		out = rest.lowest().Append(out)
		if rest &= rest - 1; bits.OnesCount64(uint64(rest)) == 1 {
			out = append(out, " and "...)
		} else if rest != 0 {
			out = append(out, ", "...)
		}
	}
	return out
}
