package profile

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"time"

	"clmux/cmd/clmux/internal/traces/ordering"
	"clmux/cmd/clmux/internal/traces/tracereader"
	"clmux/internal/calltext"
	"clmux/internal/cl"
	"clmux/internal/tracefile"
)

// Call is one call, put together from its records.
type Call struct {
	calltext.Call
	ID, Thread uint32
	// Begin and End are measured from the process's Start. Status and Value are valid only if HasReturned. For a call
	// that has not returned, End is the time of the latest record.
	Begin, End  time.Duration
	HasReturned bool
	Status      cl.Status
	Value       uint64

	args         [cl.MaxParams]uint64
	caller       uint64
	storage      []byte
	releasedArgs []releasedArg
	replay       *replay
	// refusal is clmux's reason for refusing the call, if it did.
	refusal string
	callState
}

// callState holds what was found when a call began.
type callState struct {
	queue  *Queue  // if the first argument is a known one
	kernel *kernel // of a launch
	// earlierCommands is how many had been enqueued in the queue.
	earlierCommands uint64
	waitsFor        userEvents
	// awaited is the command after which a wait for the whole queue returns.
	awaited ordering.Command
	// hasUnknownHandle is set if an argument is an object that only an extension can have made.
	hasUnknownHandle bool
}

// Function returns the description of the OpenCL function that was called.
func (c *Call) Function() *cl.Function { return &cl.Functions[c.Slot] }

// Caller returns the call site.
func (c *Call) Caller() Caller { return c.replay.callerAt(c.caller) }

// String returns the function and its arguments.
func (c *Call) String() string { return string(c.Append(make([]byte, 0, 256))) }

var hashSeed = maphash.MakeSeed()

// argumentsHash is equal for calls whose arguments are shown alike.
func (c *Call) argumentsHash() uint64 {
	hash := maphash.Bytes(hashSeed, c.storage)
	for i, param := range c.Function().Params() {
		if param.Format != cl.Omitted && c.Data[i] == nil {
			hash = maphash.Comparable(hashSeed, [2]uint64{hash, c.args[i]})
		}
	}
	return hash
}

// copyData copies a record's data into the call, since the reader reuses the record's memory.
func (c *Call) copyData(record *tracereader.Record) {
	for pieces := record.Pieces &^ (1 << tracefile.FramesPiece); pieces != 0; pieces &= pieces - 1 {
		index, start := bits.TrailingZeros16(pieces), len(c.storage)
		c.storage = append(c.storage, record.Data[index]...)
		c.Data[index] = c.storage[start:]
	}
}

// paramIndexes maps each function's parameter names to their indexes.
var paramIndexes = func() (all [cl.SlotCount]map[string]int) {
	for slot := range all {
		all[slot] = map[string]int{}
		for i, param := range cl.Functions[slot].Params() {
			all[slot][param.Name()] = i
		}
	}
	return all
}()

// arg returns the argument for the first of the parameter names that the function has, or 0 if it has none of them.
func (c *Call) arg(names ...string) uint64 {
	for _, name := range names {
		if i, found := paramIndexes[c.Slot][name]; found {
			return c.args[i]
		}
	}
	return 0
}

func (c *Call) data(name string) []byte {
	if i, found := paramIndexes[c.Slot][name]; found {
		return c.Data[i]
	}
	return nil
}

// words iterates over data as an array of the traced process's pointer-sized values, such as handles or size_t.
func (c *Call) words(data []byte) func(func(uint64) bool) {
	return func(yield func(uint64) bool) {
		for i := 0; i < len(data)/c.WordSize && yield(calltext.Number(data, c.WordSize, i)); i++ {
			continue
		}
	}
}

func cString(data []byte) string {
	text, _, _ := bytes.Cut(data, []byte{0})
	return string(text)
}
