package profile

import (
	"clmux/internal/calltext"
	"clmux/internal/cl"
)

// Argument returns the argument for a parameter, or 0 if the function has none of that name.
func (c *Call) Argument(name string) uint64 { return c.arg(name) }

// List returns the recorded part of the array of handles or sizes that a parameter points at.
func (c *Call) List(name string) []uint64 { return wordsOf(c.data(name), c.WordSize) }

// QueueBits returns the cl_command_queue_properties given to a call that creates a queue or changes its properties.
func (c *Call) QueueBits() uint64 {
	if c.Slot != cl.CreateCommandQueueWithProperties {
		return c.arg("properties")
	}
	const itemSize = 8
	list := c.data("properties")
	for i := 0; calltext.Number(list, itemSize, i) != 0; i += 2 {
		if calltext.Number(list, itemSize, i) == cl.QueueProperties {
			return calltext.Number(list, itemSize, i+1)
		}
	}
	return 0
}
