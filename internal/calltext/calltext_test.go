package calltext_test

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/calltext"
	"clmux/internal/cl"
	"clmux/internal/diag"
)

func numbers(size int, values ...uint64) (data []byte) {
	for _, value := range values {
		data = append(data, binary.LittleEndian.AppendUint64(nil, value)[:size]...)
	}
	return data
}

func TestArguments(t *testing.T) {
	for want, c := range map[string]struct {
		slot            cl.Slot
		index, wordSize int
		args            [cl.MaxParams]uint64
		data            []byte
	}{
		"CL_MEM_READ_ONLY|CL_MEM_COPY_HOST_PTR|0x10000000000": {cl.CreateBuffer, 1, 8, [14]uint64{1: 0x10000000024}, nil},
		"0":                                    {cl.CreateBuffer, 1, 8, [14]uint64{}, nil},
		"CL_DEVICE_NAME":                       {cl.GetDeviceInfo, 1, 8, [14]uint64{1: 0x102b}, nil},
		"0x7777":                               {cl.GetDeviceInfo, 1, 8, [14]uint64{1: 0x7777}, nil},
		`"cut"...`:                             {cl.GetDeviceInfo, 3, 8, [14]uint64{1: 0x102b, 3: 1}, []byte("cut")},
		"{CL_DEVICE_TYPE_GPU}":                 {cl.GetDeviceInfo, 3, 4, [14]uint64{1: 0x1000, 3: 1}, numbers(8, 4)},
		"{64, 32, 1}":                          {cl.GetDeviceInfo, 3, 4, [14]uint64{1: 0x1005, 3: 1}, numbers(4, 64, 32, 1)},
		"{1, 2, 3, 4, ...}":                    {cl.EnqueueNDRangeKernel, 4, 8, [14]uint64{2: 5}, numbers(8, 1, 2, 3, 4, 5)},
		"{0x10, ...}":                          {cl.WaitForEvents, 1, 4, [14]uint64{200}, numbers(4, 16)},
		"<010203>":                             {cl.SetKernelArg, 3, 8, [14]uint64{2: 3}, []byte{1, 2, 3}},
		"<0102...>":                            {cl.SetKernelArg, 3, 8, [14]uint64{2: 999}, []byte{1, 2}},
		"{8, 16}":                              {cl.CreateSubBuffer, 3, 4, [14]uint64{}, numbers(4, 8, 16)},
		"CL_COMPLETE":                          {cl.SetUserEventStatus, 1, 8, [14]uint64{}, nil},
		"-5":                                   {cl.SetUserEventStatus, 1, 8, [14]uint64{1: 1<<64 - 5}, nil},
		"{CL_CONTEXT_PLATFORM, 0xf0001000, 0}": {cl.CreateContext, 0, 4, [14]uint64{}, numbers(4, 0x1084, 0xf0001000, 0)},
		"{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, CL_QUEUE_SIZE, 9, ...}": {
			cl.CreateCommandQueueWithProperties, 2, 4, [14]uint64{}, numbers(8, 0x1093, 2, 0x1094, 9, 0x1096, 1, 0),
		},
		"{CL_MEM_OBJECT_IMAGE2D, width=1, height=2, depth=3, array_size=4, row_pitch=5, slice_pitch=6, buffer=0x9}": {
			cl.CreateImage, 3, 4, [14]uint64{}, numbers(4, 0x10F1, 1, 2, 3, 4, 5, 6, 7, 8, 9),
		},
	} {
		call := calltext.Call{Slot: c.slot, Args: &c.args, WordSize: c.wordSize, MostItems: 4}
		call.Data[c.index] = c.data
		assert.Equal(t, want, string(call.AppendArgument(nil, c.index)))
	}
}

// The log's buffer is on the stack, and a longer line would cost memory that is never freed.
func TestTheLongestLoggedLineFitsItsBuffer(t *testing.T) {
	const rest = len("clmux: [4194304:4194304]  in 9223372036854775807 ns\n")
	for slot := range cl.Slot(cl.SlotCount) {
		for _, data := range [][]byte{bytes.Repeat([]byte{0xFF}, calltext.LongestLoggedData), numbers(8, slices.Repeat([]uint64{0x1093, 1<<64 - 1}, 16)...)} {
			for _, query := range []uint64{0x102b, 0x1104, 0x1093} {
				args := [cl.MaxParams]uint64(slices.Repeat([]uint64{1<<64 - 1}, cl.MaxParams))
				call := calltext.Call{Slot: slot, Args: &args, WordSize: 8, MostItems: calltext.MostLoggedItems}
				if at := cl.Functions[slot].QueryAt; at > 0 {
					args[at-1] = query
				}
				copy(call.Data[:], slices.Repeat([][]byte{data}, cl.MaxParams))
				assert.Less(t, rest+len(call.AppendResult(call.Append(nil), 1<<64-1, cl.ExecStatusErrorForEventsInWaitList)), len(diag.Buffer{}), slot)
			}
		}
	}
}
