package profile_test

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/cmd/clmux/internal/traces/profile"
	"clmux/internal/cl"
	"clmux/internal/tracefile"
)

const part, picture, shared, mapped = 0x4100, 0x4200, 0x80000, 0x90000

// racingWorld has three queues, and a kernel whose first argument is the buffer.
func racingWorld() *world {
	w := newWorld()
	w.make(cl.CreateCommandQueue, otherQueue, with{"context": context, "device": device})
	w.make(cl.CreateCommandQueue, unorderedQueue, with{"context": context, "device": device, "properties": cl.QueueOutOfOrder})
	w.give(memory)
	return w
}

func (w *world) give(object uint64) {
	w.do(cl.SetKernelArg, with{"kernel": kernel, "arg_size": 8, "arg_value": []uint64{object}})
}

func (w *world) qualify(typeBits int) {
	w.answer(kernel, tracefile.KernelArgTypeQualifier, 0, typeBits)
	w.answer(kernel, tracefile.KernelArgAccessQualifier, 0, 0x11A3)
}

// command enqueues with defaults that args overrides, and with the events as its wait list.
func (w *world) command(slot cl.Slot, defaults, args with, events ...uint64) (event uint64) {
	if maps.Copy(defaults, args); len(events) > 0 {
		defaults["num_events_in_wait_list"], defaults["event_wait_list"] = len(events), events
	}
	return w.enqueue(slot, tracefile.NotTimed, defaults)
}

// fill writes the whole buffer in the first queue, and read reads it in the second.
func (w *world) fill(args with, events ...uint64) uint64 {
	return w.command(cl.EnqueueFillBuffer, with{"buffer": memory, "size": 64}, args, events...)
}

func (w *world) read(args with, events ...uint64) uint64 {
	return w.command(cl.EnqueueReadBuffer, with{"command_queue": otherQueue, "buffer": memory, "size": 64, "ptr": hostPointer}, args, events...)
}

func (w *world) compute(args with) uint64 {
	return w.command(cl.EnqueueNDRangeKernel, with{"kernel": kernel, "global_work_size": []uint64{16}}, args)
}

func (w *world) upload(hash uint64, args with) {
	all := with{"command_queue": queue, "buffer": memory, "size": 64, "ptr": hostPointer}
	maps.Copy(all, args)
	w.write(tracefile.Return, []uint64{w.enter(cl.EnqueueWriteBuffer, all), 0, 0, 0}, [][]byte{5: words(hash)}...)
}

func (w *world) mapBuffer(flags int) {
	w.make(cl.EnqueueMapBuffer, mapped, with{"command_queue": queue, "buffer": memory, "blocking_map": 1, "map_flags": flags, "size": 32})
}

func (w *world) unmap() uint64 {
	return w.command(cl.EnqueueUnmapMemObject, with{"memobj": memory, "mapped_ptr": mapped}, nil)
}

func (w *world) tell(event uint64, status int) {
	w.end(w.enter(cl.GetEventInfo, with{"event": event, "param_name": cl.EventExecutionStatus}), cl.Success, 0,
		[][]byte{3: binary.LittleEndian.AppendUint32(nil, uint32(status))}...)
}

// addImage makes a 2D image of 2 by 4 pixels of 4 bytes.
func (w *world) addImage(rowPitch, over uint64) {
	w.make(cl.CreateImage, picture, with{"context": context, "image_desc": []uint64{0x10F1, 2, 4, 0, 0, rowPitch, 0, 0, over}})
	w.answer(picture, cl.ImageElementSize, 0, 4)
}

func (w *world) fillPixel(in int, x, y uint64) {
	w.command(cl.EnqueueFillImage, with{"command_queue": in, "image": picture, "origin": []uint64{x, y, 0}, "region": []uint64{1, 1, 1}}, nil)
}

func (w *world) readColumn(x uint64) {
	w.command(cl.EnqueueReadBufferRect, with{
		"command_queue": otherQueue, "buffer": memory, "buffer_origin": []uint64{x, 0, 0}, "region": []uint64{4, 4, 1}, "buffer_row_pitch": 16, "ptr": hostPointer,
	}, nil)
}

func (w *world) addSVM(flags int) {
	w.make(cl.SVMAlloc, shared, with{"context": context, "flags": flags, "size": 64})
	w.command(cl.EnqueueSVMMemFill, with{"svm_ptr": shared + 8, "size": 8}, nil)
}

func (w *world) copySVM(offset int) {
	w.command(cl.EnqueueSVMMemcpy, with{"command_queue": otherQueue, "src_ptr": shared + offset, "dst_ptr": hostPointer, "size": 8}, nil)
}

func (w *world) gate() { w.make(cl.CreateUserEvent, event, with{"context": context}) }

func (w *world) open(status cl.Status) {
	w.do(cl.SetUserEventStatus, with{"event": event, "execution_status": int(status)})
}

func (w *world) finish(of int) { w.do(cl.Finish, with{"command_queue": of}) }

func (w *world) longWaitList() with {
	return with{"num_events_in_wait_list": 200, "event_wait_list": slices.Repeat([]uint64{w.handles + 100}, 200)}
}

var inUnordered, inOther = with{"command_queue": unorderedQueue}, with{"command_queue": otherQueue}

// raceCases holds programs by the kinds of their findings. A question mark follows one that is only possible.
var raceCases = map[string]map[string]func(*world){
	"": {
		"one queue":       func(w *world) { w.fill(inOther); w.read(nil) },
		"an event":        func(w *world) { w.read(nil, w.fill(nil)) },
		"two reads":       func(w *world) { w.read(nil); w.read(with{"command_queue": queue, "ptr": mapped}) },
		"different bytes": func(w *world) { w.fill(with{"size": 8}); w.read(with{"offset": 8, "size": 8}) },
		"clFinish on another thread": func(w *world) {
			w.fill(nil)
			w.finish(queue)
			w.thread++
			w.read(nil)
		},
		"clWaitForEvents": func(w *world) {
			w.do(cl.WaitForEvents, with{"num_events": 1, "event_list": []uint64{w.fill(nil)}})
			w.read(nil)
		},
		"a blocking call":  func(w *world) { w.read(with{"blocking_read": 1}); w.fill(nil) },
		"a status query":   func(w *world) { w.tell(w.fill(nil), 0); w.read(nil) },
		"a later one runs": func(w *world) { w.fill(nil); w.tell(w.fill(with{"size": 0}), 1); w.read(nil) },
		"a query of times": func(w *world) { w.do(cl.GetEventProfilingInfo, with{"event": w.fill(nil)}); w.read(nil) },
		"a callback":       func(w *world) { w.write(tracefile.Notice, []uint64{0, w.fill(nil), 0}); w.read(nil) },
		"format 1 callback": func(w *world) {
			w.Header.Version = 1
			w.do(cl.SetEventCallback, with{"event": w.fill(nil)})
			w.read(nil)
		},
		"a barrier": func(w *world) {
			w.fill(inUnordered)
			w.do(cl.EnqueueBarrier, inUnordered)
			w.read(inUnordered)
		},
		"a marker's event": func(w *world) { w.fill(inUnordered); w.read(nil, w.command(cl.EnqueueMarker, with{}, inUnordered)) },
		"clEnqueueWaitForEvents": func(w *world) {
			w.do(cl.EnqueueWaitForEvents, with{"command_queue": unorderedQueue, "num_events": 1, "event_list": []uint64{w.fill(nil)}})
			w.read(inUnordered)
		},
		"a user event set after a wait": func(w *world) { w.gate(); w.read(nil, event); w.fill(nil); w.finish(queue); w.open(0) },
		"a user event never set":        func(w *world) { w.gate(); w.read(nil, event); w.fill(nil) },
		"a user event that fails":       func(w *world) { w.gate(); w.read(nil, event); w.fill(nil); w.open(-1) },
		"a constant argument":           func(w *world) { w.qualify(1); w.compute(nil); w.read(nil) },
		"a read-only parent": func(w *world) {
			w.make(cl.CreateBuffer, picture, with{"context": context, "size": 64, "flags": 4})
			w.make(cl.CreateSubBuffer, part, with{"buffer": picture, "buffer_create_info": []uint64{0, 64}})
			w.give(part)
			w.compute(nil)
			w.read(with{"buffer": picture})
		},
		"another part": func(w *world) {
			w.make(cl.CreateSubBuffer, part, with{"buffer": memory, "buffer_create_info": []uint64{32, 32}})
			w.fill(with{"buffer": part, "size": 32})
			w.read(with{"size": 32})
		},
		"other pixels":              func(w *world) { w.addImage(0, 0); w.fillPixel(queue, 1, 0); w.fillPixel(otherQueue, 0, 1) },
		"another column":            func(w *world) { w.addImage(16, memory); w.fillPixel(queue, 1, 2); w.readColumn(8) },
		"other SVM":                 func(w *world) { w.addSVM(0); w.copySVM(16) },
		"SVM with atomics":          func(w *world) { w.addSVM(3 << 10); w.copySVM(8) },
		"reading what is mapped so": func(w *world) { w.mapBuffer(1); w.read(nil); w.unmap() },
		"beside a mapping":          func(w *world) { w.mapBuffer(2); w.fill(with{"offset": 32, "size": 32}); w.unmap() },
		"after an unmap":            func(w *world) { w.mapBuffer(2); w.read(nil, w.unmap()) },
		"two maps and two unmaps":   func(w *world) { w.mapBuffer(1); w.mapBuffer(1); w.unmap(); w.unmap() },
		"a mapping in a crash":      func(w *world) { w.mapBuffer(1); w.die() },
		"the same upload again":     func(w *world) { w.upload(1, nil); w.upload(1, nil) },
		"a change after a wait":     func(w *world) { w.upload(1, nil); w.finish(queue); w.upload(2, nil) },
		"a change by a download":    func(w *world) { w.upload(1, nil); w.read(with{"command_queue": queue}); w.upload(2, nil) },
		"a change by a map": func(w *world) {
			w.make(cl.CreateBuffer, part, with{"context": context, "size": 64})
			w.make(cl.EnqueueMapBuffer, hostPointer, with{"command_queue": queue, "buffer": part, "map_flags": 1, "size": 64})
			w.upload(1, nil)
			w.upload(2, nil)
			w.die()
		},
		"a change by a kernel with system SVM": func(w *world) {
			w.do(cl.SetKernelArgSVMPointer, with{"kernel": kernel, "arg_value": hostPointer})
			w.upload(1, nil)
			w.compute(nil)
			w.upload(2, nil)
		},
		"a change before a user event": func(w *world) {
			w.gate()
			w.upload(1, with{"num_events_in_wait_list": 1, "event_wait_list": []uint64{event}})
			w.open(0)
			w.upload(2, nil)
		},
	},
	"race": {
		"two queues":   func(w *world) { w.fill(nil); w.do(cl.Flush, with{"command_queue": queue}); w.read(nil) },
		"out of order": func(w *world) { w.fill(inUnordered); w.read(inUnordered) },
		"a marker": func(w *world) {
			w.fill(inUnordered)
			w.command(cl.EnqueueMarker, with{}, inUnordered)
			w.read(inUnordered)
		},
		"still running":      func(w *world) { w.tell(w.fill(nil), 1); w.read(nil) },
		"a callback not run": func(w *world) { w.do(cl.SetEventCallback, with{"event": w.fill(nil)}); w.read(nil) },
		"a barrier for other events": func(w *world) {
			w.fill(inUnordered)
			w.command(cl.EnqueueBarrierWithWaitList, with{}, inUnordered, w.fill(with{"size": 0}))
			w.read(inUnordered)
		},
		"a wait that began earlier": func(w *world) {
			finish := w.enter(cl.Finish, with{"command_queue": queue})
			w.fill(nil)
			w.end(finish, cl.Success, 0)
			w.read(nil)
		},
		"a wait that ended later": func(w *world) {
			read := w.enter(cl.EnqueueReadBuffer, with{"command_queue": otherQueue, "buffer": memory, "size": 64, "blocking_read": 1})
			w.fill(nil)
			w.finish(queue)
			w.end(read, cl.Success, 0)
		},
		"a user event set too early": func(w *world) { w.gate(); w.read(nil, event); w.fill(nil); w.open(0); w.finish(queue) },
		"after a user event has failed": func(w *world) {
			w.gate()
			w.fill(nil, event)
			w.open(-1)
			w.finish(queue)
			w.fill(nil)
			w.read(nil)
		},
		"a kernel's output": func(w *world) { w.qualify(0); w.compute(nil); w.read(nil) },
		"a kernel's input":  func(w *world) { w.qualify(1); w.compute(nil); w.fill(inOther) },
		"a write-only part": func(w *world) {
			w.make(cl.CreateSubBuffer, part, with{"buffer": memory, "flags": 2, "buffer_create_info": []uint64{32, 16}})
			w.give(part)
			w.compute(nil)
			w.read(with{"offset": 32, "size": 16})
		},
		"a copy": func(w *world) {
			w.command(cl.EnqueueCopyBuffer, with{"dst_buffer": memory, "dst_offset": 63, "size": 1}, nil)
			w.read(nil)
		},
		"one pixel":          func(w *world) { w.addImage(0, 0); w.fillPixel(queue, 1, 2); w.fillPixel(otherQueue, 1, 2) },
		"an image's buffer":  func(w *world) { w.addImage(16, memory); w.fillPixel(queue, 1, 2); w.readColumn(4) },
		"SVM":                func(w *world) { w.addSVM(0); w.copySVM(12) },
		"an unmap not ended": func(w *world) { w.mapBuffer(2); w.unmap(); w.read(nil) },
	},
	"race?": {
		"no qualifiers":        func(w *world) { w.compute(nil); w.read(nil) },
		"a part of the output": func(w *world) { w.qualify(0); w.compute(nil); w.read(with{"size": 63}) },
		"two kernels":          func(w *world) { w.qualify(0); w.compute(nil); w.compute(inOther) },
		"Clover": func(w *world) {
			w.answer(platform, cl.PlatformName, 0, "Clover")
			w.qualify(0)
			w.compute(nil)
			w.read(nil)
		},
		"a cut wait list": func(w *world) { w.fill(nil); w.read(w.longWaitList()) },
		"a cut list, and a user event": func(w *world) {
			w.gate()
			w.read(w.longWaitList())
			w.fill(nil)
		},
		"command buffers":  func(w *world) { w.lookUp("clEnqueueCommandBufferKHR", 1); w.fill(nil); w.read(nil) },
		"an unknown queue": func(w *world) { w.fill(nil); w.read(with{"command_queue": 0x3333}) },
		"a native kernel":  func(w *world) { w.fill(nil); w.command(cl.EnqueueNativeKernel, with{}, nil); w.read(nil) },
		"a cut trace": func(w *world) {
			w.fill(nil)
			w.read(nil)
			w.mapBuffer(1)
			w.Header.Stop.Store(uint32(tracefile.DiskFull))
		},
	},
	"host_memory": {
		"two downloads":          func(w *world) { w.read(nil); w.read(with{"command_queue": queue, "ptr": hostPointer + 63}) },
		"a download, an upload":  func(w *world) { w.read(with{"size": 8}); w.upload(1, with{"offset": 8, "size": 8}) },
		"a change with no wait":  func(w *world) { w.upload(1, nil); w.upload(2, nil) },
		"then a blocking upload": func(w *world) { w.upload(1, nil); w.upload(2, with{"blocking_write": 1}) },
	},
	"host_memory?": {
		"a destructor callback": func(w *world) {
			w.read(nil)
			w.do(cl.SetMemObjectDestructorCallback, with{"memobj": memory})
			w.do(cl.ReleaseMemObject, with{"memobj": memory})
			w.make(cl.CreateBuffer, memory, with{"context": context, "size": 64})
			w.upload(1, nil)
		},
	},
	"still_mapped": {
		"a map that is not waited for": func(w *world) {
			w.make(cl.EnqueueMapBuffer, mapped, with{"command_queue": queue, "buffer": memory, "map_flags": 2, "size": 32})
			w.fill(inOther)
			w.unmap()
		},
		"for reading": func(w *world) { w.mapBuffer(1); w.fill(nil); w.unmap() },
		"for writing": func(w *world) { w.mapBuffer(4); w.read(with{"blocking_read": 1}); w.unmap() },
	},
	"still_mapped?": {
		"a kernel": func(w *world) { w.qualify(0); w.mapBuffer(1); w.compute(nil); w.unmap() },
	},
	"never_unmapped": {
		"at exit":      func(w *world) { w.mapBuffer(1); w.mapBuffer(1); w.unmap() },
		"at a release": func(w *world) { w.mapBuffer(1); w.do(cl.ReleaseMemObject, with{"memobj": memory}); w.die() },
		"SVM":          func(w *world) { w.addSVM(0); w.command(cl.EnqueueSVMMap, with{"svm_ptr": shared + 8, "size": 8}, nil) },
	},
}

func kindsOfRaces(t *testing.T, w *world) string {
	report, err := profile.FromBytes(w.Bytes())
	require.NoError(t, err)
	var kinds []string
	for _, problem := range slices.Concat(report.Races, report.Mappings) {
		kinds = append(kinds, problem.Kind)
	}
	for _, problem := range report.PossibleRaces {
		kinds = append(kinds, problem.Kind+"?")
	}
	return strings.Join(kinds, " ")
}

func TestRaces(t *testing.T) {
	for want, cases := range raceCases {
		for name, run := range cases {
			w := racingWorld()
			run(w)
			assert.Equal(t, want, kindsOfRaces(t, w), name)
		}
	}
}

func TestWhatADeclarationSaysOfAnArgument(t *testing.T) {
	const rest = " , int n , local int * l ) "
	for want, cases := range map[string][][]string{
		"": {
			{"void k ( const __global int * a" + rest}, {"void k ( global T const * restrict a" + rest}, {"void k ( __constant T * a" + rest},
			{"void k ( image2d_t a" + rest}, {"void k ( read_only image3d_t a" + rest},
		},
		"race": {
			{"void k ( global int * const a" + rest}, {"void k ( volatile __global struct s a [ ]" + rest}, {"void k ( __write_only image2d_t a" + rest},
			{"# else __attribute__ ( ( size ( 1 , 1 ) ) ) # endif void k ( global unsigned short * a" + rest},
			{"void k ( global int * a" + rest, "void k ( global long * a" + rest, "void other ( const global int * a" + rest},
		},
		"race?": {
			{"void k ( global real * a" + rest}, {"void k ( global IN int * a" + rest}, {"void k ( OUT int * a" + rest}, {"void k ( WRITE image2d_t a" + rest}, {"void k ( global int * a , REST ) "},
			{"void k ( global int * a , ARGS ( 2 )" + rest}, {"void k ( global int * a , int n , int cut "},
			{"void k ( global int * a" + rest, "void k ( const global int * a" + rest},
			{"void k ( global int * a" + rest + "# else ", "void k ( global int * a" + rest},
		},
	} {
		for _, declarations := range cases {
			w := racingWorld()
			for _, text := range declarations {
				w.write(tracefile.Declaration, []uint64{w.calls, program}, []byte(text))
			}
			w.answer(kernel, cl.KernelNumArgs, 0, 3)
			w.compute(nil)
			w.read(nil)
			assert.Equal(t, want, kindsOfRaces(t, w), declarations)
		}
	}
}

func TestARaceNamesBothCallsAndTheEvent(t *testing.T) {
	w := racingWorld()
	for range 2 {
		w.caller = 0x20
		w.upload(1, with{"ptr": mapped})
		w.caller = 0x30
		w.read(with{"offset": 8, "size": 16, "blocking_read": 1})
	}
	assert.Contains(t, summary(w.report(t)), `Races
  clEnqueueReadBuffer reads the buffer made in code at 0x10 while clEnqueueWriteBuffer, which writes it, may be unfinished (2 times, first 16 B at offset 8)
    Missing from the wait list of clEnqueueReadBuffer: the event of clEnqueueWriteBuffer, which the program did not ask for
    in code at 0x30; after clEnqueueWriteBuffer in code at 0x20
`)
}

func TestOnlyDefiniteRacesSetTheStatus(t *testing.T) {
	for kind, c := range map[string]struct {
		run       func(*world)
		isHealthy bool
	}{
		"races":          {raceCases["race"]["two queues"], false},
		"mappings":       {raceCases["never_unmapped"]["at exit"], false},
		"possible_races": {raceCases["race?"]["two kernels"], true},
	} {
		w := racingWorld()
		c.run(w)
		report := w.report(t)
		report.Leaks = nil
		assert.Equal(t, c.isHealthy, report.Healthy(), kind)
		rule, err := profile.ParseRule(kind)
		require.NoError(t, err)
		report.Ignore([]profile.Rule{rule})
		assert.True(t, report.OK && report.Ignored == 1, kind)
	}
}

func TestAKernelsRaceMentionsConst(t *testing.T) {
	w := racingWorld()
	raceCases["race"]["a kernel's output"](w)
	assert.Contains(t, w.report(t).Races[0].Hint, "If the kernel only reads it, declare the argument const")
}

func TestAQueueFromTheExtensionNeedsNoNewerVersion(t *testing.T) {
	for found, want := range map[uint64]string{0: "2.0", 1: "1.0"} {
		w := newWorld()
		w.lookUp("clCreateCommandQueueWithPropertiesKHR", found)
		w.make(cl.CreateCommandQueueWithProperties, otherQueue, with{"context": context, "device": device})
		assert.Equal(t, want, w.report(t).Needs.Version)
	}
}
