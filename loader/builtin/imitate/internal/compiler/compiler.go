// Package compiler makes a real device's kernel compiler behave as that of the shown device.
package compiler

import (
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
func Takes(slot cl.Slot) bool { return slot == cl.BuildProgram }

// Serve serves a call of a slot that Takes accepts.
func (c *Compiler) Serve(call *builtin.Call) { c.next.Forward(call) }
