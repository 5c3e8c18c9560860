package programcache

import (
	"clmux/internal/cl"
	"clmux/internal/digest"
	"clmux/internal/native"
	"clmux/internal/records"
	"clmux/loader/builtin"
)

// A binary need not keep its kernels' attributes and argument information. So each kernel's are stored in an entry of their own, when a
// program first asks for them. Storing them with the binary would mean creating every kernel, and some drivers compile each one then.

// kernelInfo serves a query that a binary may answer wrongly.
func (c *cache) kernelInfo(call *builtin.Call, k kernel, index int) {
	handle, hasReplied := call.Args[0], false
	if list, found := c.kernelAnswers.Find(uintptr(handle)); found {
		// If two threads describe a kernel at once, the second rewrites the record.
		if hasReplied = answers(list.Bytes()).reply(call, index); list.IsCurrent() {
			if !hasReplied {
				c.next.Forward(call)
			}
			return
		}
	}
	hasReplied = false
	c.withDescription(handle, k, func(description answers) {
		if !k.isFromBinary {
			description = nil // The driver can answer.
		}
		c.kernelAnswers.Add(uintptr(handle), native.ValuesIn[uint64](description), records.KeepObject)
		hasReplied = description.reply(call, index)
	})
	if !hasReplied {
		c.next.Forward(call)
	}
}

// withDescription passes use a kernel's entry, and stores that first if need be.
func (c *cache) withDescription(handle uint64, k kernel, use func(answers)) {
	c.withText(cl.GetKernelInfo, handle, cl.KernelFunctionName, func(name string) {
		var hash digest.Hash
		hash.Write(k.program.key[:])
		hash.WriteString(name)
		key := hash.Sum()
		if c.store.Read(key, func(content []byte) { use(content) }) {
			return
		}
		var entry answerWriter
		defer entry.release()
		if !k.isFromBinary {
			c.writeDescription(&entry, handle)
		} else if twin := c.newKernel(c.twinOf(k.program), name); twin != 0 {
			c.writeDescription(&entry, twin)
			c.next.Call(cl.ReleaseKernel, twin)
		}
		if description := entry.written(); len(description) > 0 && !entry.hasFailed {
			_ = c.store.Write(key, description) // Without it, a later process builds the source.
			use(description)
		}
	})
}

func (c *cache) writeDescription(entry *answerWriter, kernel uint64) {
	c.writeAnswer(entry, 0, cl.GetKernelInfo, kernel, cl.KernelAttributes)
	// The last round gets the driver's error for an index that is too large.
	for argument := range c.next.Number(cl.GetKernelInfo, kernel, cl.KernelNumArgs) + 1 {
		for query := uint64(cl.KernelArgAddressQualifier); query <= cl.KernelArgName; query++ {
			c.writeAnswer(entry, int(argument), cl.GetKernelArgInfo, kernel, argument, query)
		}
	}
}
