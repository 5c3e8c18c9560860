// Package compiler makes a real device's kernel compiler behave as that of the shown device.
//
// The real compiler does the judging. Each source gets a prelude that corrects the macros, and renames what the device lacks to a
// name that nothing declares. Each build gets options in front of its own. Both can be recognised in the driver's answers and are
// removed there, so nothing is recorded about a program. Both are part of the program cache's key.
package compiler

import (
	"unsafe"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/builtin"
	"clmux/loader/builtin/imitate/internal/notice"
	"clmux/loader/builtin/imitate/internal/shown"
)

// Compiler serves the calls that make and build programs. It is safe for concurrent use.
type Compiler struct {
	next     *builtin.Next
	board    *notice.Board
	deviceOf func(device uint64) *shown.Device
}

// New returns a Compiler in front of next. deviceOf returns nil for a handle that is no device.
func New(next *builtin.Next, board *notice.Board, deviceOf func(device uint64) *shown.Device) *Compiler {
	c := native.Make[Compiler]()
	c.next, c.board, c.deviceOf = next, board, deviceOf
	return c
}

// Takes reports whether Serve wants the calls of a slot.
func Takes(slot cl.Slot) bool {
	return cl.Functions[slot].Builds || slot == cl.CreateProgramWithSource || slot == cl.GetProgramInfo || slot == cl.GetProgramBuildInfo
}

// Serve serves a call of a slot that Takes accepts.
func (c *Compiler) Serve(call *builtin.Call) {
	given, isServed := call.Args, false
	switch slot := cl.Slot(call.Slot); {
	case slot == cl.CreateProgramWithSource:
		c.withTarget(cl.GetContextInfo, given[0], cl.ContextDevices, func(t target) { isServed = t.differs() && c.create(call, t) })
	case slot == cl.LinkProgram:
		c.withTarget(cl.GetContextInfo, given[0], cl.ContextDevices, func(t target) { isServed = c.link(call, t) })
	case cl.Functions[slot].Builds:
		c.withTarget(cl.GetProgramInfo, given[0], cl.ProgramDevices, func(t target) { isServed = c.build(call, t) })
	case slot == cl.GetProgramInfo && given[1] == cl.ProgramSource:
		isServed = c.replyWithSource(call)
	case slot == cl.GetProgramBuildInfo && given[2] == cl.ProgramBuildOptions:
		isServed = c.replyWithOptions(call)
	case slot == cl.GetProgramBuildInfo && given[2] == cl.ProgramBuildLog:
		isServed = c.replyWithLog(call)
	}
	if call.Args = given; !isServed {
		c.next.Forward(call)
	}
}

// isOfPlatform reports whether a device's platform really has a name.
func (c *Compiler) isOfPlatform(device uint64, name string) (is bool) {
	if platform := c.next.Number(cl.GetDeviceInfo, device, cl.DevicePlatform); platform != 0 {
		c.next.WithInfo(cl.GetPlatformInfo, func(answer []byte) { is = cl.TextIn(answer) == name }, platform, cl.PlatformName)
	}
	return is
}

func textOf(bytes []byte) string { return unsafe.String(unsafe.SliceData(bytes), len(bytes)) }
