package profile

import (
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/traces/races"
	"clmux/internal/cl"
)

// extensions holds what is known of the functions that a program looked up. It calls those directly in the driver, so
// the calls are not recorded.
type extensions struct {
	// creates is set for the classes of object that such a function may create.
	creates [svmClass + 1]bool
	// setsArguments is set if one may set a kernel's arguments.
	setsArguments bool
	// vendors holds the endings of the names that were asked for, whether or not the driver had them.
	vendors []string
}

const (
	maxUnrecorded = 256
	// A program that asks for the functions of this many vendors is taken for a binding that asks for all it knows.
	vendorsOfABinding = 4
)

func isRecorded(name string) bool {
	return name == "clCreateCommandQueueWithPropertiesKHR" || slices.ContainsFunc(cl.Functions[:], func(f cl.Function) bool { return f.Extension && f.Name() == name })
}

func (r *replay) trackLookUp(call *Call) {
	e, p, name := &r.extensions, r.process, cString(call.data("func_name"))
	if !strings.HasPrefix(name, "cl") || slices.Contains(p.Unrecorded, name) || isRecorded(name) {
		return
	}
	vendor := cl.SuffixOf(name)
	if !p.looksUpEverything && vendor != "" && !slices.Contains(e.vendors, vendor) {
		e.vendors = append(e.vendors, vendor)
		p.looksUpEverything = len(e.vendors) == vendorsOfABinding
	}
	if call.Value == 0 {
		return
	}
	if class := classCreatedBy(name); class != cl.NoClass {
		e.creates[class] = true
		if class == cl.EventClass {
			r.races.DoubtAll(races.UnrecordedCalls)
		}
	}
	e.setsArguments = e.setsArguments || strings.HasPrefix(name, "clSetKernelArg")
	if !strings.HasPrefix(name, "clGet") && !strings.HasPrefix(name, "clIcd") && len(p.Unrecorded) < maxUnrecorded {
		p.Unrecorded = append(p.Unrecorded, name)
	}
}

// classCreatedBy judges from its name which class of object an extension function may create.
func classCreatedBy(name string) cl.Class {
	has := func(word string) bool { return strings.Contains(name, word) }
	switch {
	case has("clEnqueue") || has("clCreateEvent"):
		return cl.EventClass
	case !has("clCreate") && !has("clImport") || has("CommandBuffer") || has("Semaphore"):
		return cl.NoClass
	case has("Queue"):
		return cl.CommandQueueClass
	case has("Program"):
		return cl.ProgramClass
	default:
		return cl.MemClass
	}
}

// unrecordedNote says what the traces may lack, or returns "". Unless showsAll, it leaves out the look-ups of a binding
// that showed no sign of using them.
func unrecordedNote(processes []*Process, showsAll bool) string {
	var names []string
	var usedUnknown bool
	for _, p := range processes {
		if showsAll || !p.looksUpEverything || p.UsedUnknownObjects {
			names, usedUnknown = append(names, p.Unrecorded...), usedUnknown || p.UsedUnknownObjects
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	isForCommandBuffers := func(name string) bool {
		return strings.Contains(name, "CommandBuffer") || strings.HasPrefix(name, "clCommand")
	}
	if slices.ContainsFunc(names, isForCommandBuffers) {
		names = slices.Insert(slices.DeleteFunc(names, isForCommandBuffers), 0, "the functions for command buffers")
	}
	if len(names) == 0 {
		return ""
	}
	note := "The program looked up " + someOf(names)
	if usedUnknown {
		note += ", and used objects that no recorded call made"
	}
	return note + ". Calls to such functions are not recorded, so the figures leave out any work that they did."
}
