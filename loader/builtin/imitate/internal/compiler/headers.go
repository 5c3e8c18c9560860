package compiler

import (
	"strings"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/builtin"
)

// The positions of the headers among the arguments of clCompileProgram.
const headerCountAt, headersAt = 4, 5

// forwardWithBareHeaders forwards a build or compile, with a copy of each header that lacks its prelude. Some compilers ignore
// #line, and their logs do not tell such a header from a file.
func (c *Compiler) forwardWithBareHeaders(call *builtin.Call) {
	count := int(int32(call.Args[headerCountAt]))
	if cl.Slot(call.Slot) != cl.CompileProgram || count <= 0 || call.Args[headersAt] == 0 {
		c.next.Forward(call)
		return
	}
	var memory native.Scratch
	defer memory.Release()
	block, ok := memory.Take((count + 1) * int(native.WordSize))
	if !ok {
		call.Status = cl.OutOfHostMemory
		return
	}
	given, words := native.SliceAt[uintptr](uintptr(call.Args[headersAt]), count), native.ValuesIn[uintptr](block.Bytes())
	headers, text := words[:count], &words[count]
	for i, header := range given {
		headers[i] = header
		c.next.WithInfo(cl.GetProgramInfo, func(source []byte) {
			if _, bare, found := strings.Cut(textOf(source), preludeEnd); found && bare != "" {
				*text = native.AddressOf(&source[len(source)-len(bare)])
				context := c.next.Number(cl.GetProgramInfo, uint64(header), cl.ProgramContext)
				if made, status := c.next.Invoke(cl.CreateProgramWithSource, context, 1, uint64(native.AddressOf(text)), 0, 0); status == cl.Success {
					headers[i] = uintptr(made)
				}
			}
		}, uint64(header), cl.ProgramSource)
	}
	call.Args[headersAt] = uint64(block.Address)
	c.next.Forward(call)
	for i, header := range headers {
		if header != given[i] {
			c.next.Call(cl.ReleaseProgram, uint64(header))
		}
	}
}
