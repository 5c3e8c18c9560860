// Package cl names the slots, error codes, versions and constants of OpenCL.
package cl

import (
	"strconv"
	"strings"
)

// Slot is a position in the dispatch table.
type Slot int

// String returns the C function's name.
func (s Slot) String() string { return Functions[s].Name() }

// Table is a dispatch table: a function's address for each slot.
type Table [SlotCount]uintptr

// Function holds what the library needs to know of a slot.
type Function struct {
	// textAt holds the start and end of the name in functionText. A string
	// here would need a relocation, and so private memory, in every process that loads the library.
	textAt        [2]uint16
	requirementAt [2]uint16 // likewise, in requirementText
	firstParam    uint16
	Refusal       Status  // the error when nothing serves it, or 0 for InvalidOperation
	Since         Version // the version whose table first held the slot
	FirstAnswered uint32  // of a query, the lowest param_name that the loader may answer
	FirstWrapped  uint32  // of a Wrappable query, the lowest param_name that an old driver may refuse
	Wide          uint16  // a bit for each 64-bit parameter
	Narrow        uint16  // a bit for each 32-bit parameter
	ParamCount    uint8
	Signature     uint8      // equal where one implementation can serve both slots
	Tracked       ObjectType // the type of object that it creates, retains, releases or queries, if that type may have a property list
	Extension     bool
	Windows       bool // callable on Windows only
	TakesObject   bool // the table of its first argument serves the call
	Translatable  bool
	Wrappable     bool  // the loader may take the call although the driver has the function
	Builds        bool  // a failure leaves a build log
	HasStatus     bool  // gives an error code, returned or through errcode_ret
	HasValue      bool  // returns a handle or pointer
	HasErrcode    bool  // its last parameter is errcode_ret
	Makes         Class // the type of the handle that it returns
	// These have a bit for each parameter that points at something to record, before the call and after it.
	Inputs, Outputs uint16
	// These are the positions of param_name, blocking_xxx, a callback and a command's event, counted from 1; or 0.
	QueryAt, BlockingAt, CallbackAt, EventAt uint8
}

// ObjectType is a type of object that is made with a property list, or 0.
type ObjectType uint8

// The types.
const (
	Queue ObjectType = 1 + iota
	MemObject
	Sampler
)

// Name returns the C function's name.
func (f *Function) Name() string { return functionText[f.textAt[0]:f.textAt[1]] }

// Requirement names what gives a driver the function, as in "OpenCL 2.0 or cl_arm_shared_virtual_memory".
func (f *Function) Requirement() string {
	return requirementText[f.requirementAt[0]:f.requirementAt[1]]
}

// NoSlot is the Slot of a function that is not in the dispatch table.
const NoSlot Slot = -1

// Equivalent is an extension function that became core. It takes its arguments as the core function does.
type Equivalent struct {
	Core, Slot Slot
	// Command and CoreCommand are the types of the two functions' events, or 0 if those do not differ.
	Command, CoreCommand uint32
	nameAt               [2]uint16
}

// Name returns the extension function's name.
func (e *Equivalent) Name() string { return equivalentText[e.nameAt[0]:e.nameAt[1]] }

// CoreOf returns the slot of an extension function's core equivalent.
func CoreOf(extension Slot) (core Slot, exists bool) {
	for i := range Equivalents {
		if Equivalents[i].Slot == extension {
			return Equivalents[i].Core, true
		}
	}
	return 0, false
}

// SuffixOf returns the capitals that end a function's name, such as an extension's INTEL.
func SuffixOf(name string) string {
	return name[len(strings.TrimRight(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")):]
}

// Status is an OpenCL error code.
type Status int32

// String returns the code's C name, or its number.
func (s Status) String() string {
	if name := s.Name(); name != "" {
		return name
	}
	return "error " + strconv.Itoa(int(s))
}
