//go:build linux

package bench

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"clmux/internal/cl"
	"clmux/internal/tracefile"
	"clmux/internal/tracefile/tracetest"
	"clmux/tests/harness"
)

// The handles of a made-up trace. Queues and buffers are numbered from theirs.
const context, device, kernel, firstQueue, firstBuffer, firstEvent, hostMemory = 1, 2, 3, 1 << 20, 1 << 24, 1 << 32, 1 << 40

// madeUp writes a trace that no driver here could run in a reasonable time.
type madeUp struct {
	*tracetest.File
	*rand.Rand
	calls, thread, events uint64
}

func words(values ...uint64) (data []byte) {
	for _, value := range values {
		data = binary.LittleEndian.AppendUint64(data, value)
	}
	return data
}

func (m *madeUp) call(slot cl.Slot, args []uint64, inputs [][]byte, value uint64, outputs ...[]byte) {
	m.calls++
	buffer := int(m.thread % tracefile.BufferCount)
	m.Write(buffer, tracefile.Kind(slot), 2*m.calls, append([]uint64{m.calls, m.thread, 0x10}, args...), inputs...)
	m.Write(buffer, tracefile.Return, 2*m.calls+1, []uint64{m.calls, 0, value, 0}, outputs...)
}

// setUp makes buffers of 64 bytes, which are parts of one if areParts.
func (m *madeUp) setUp(queues, properties, buffers uint64, areParts bool) {
	m.call(cl.CreateContext, nil, nil, context)
	for i := range queues {
		m.call(cl.CreateCommandQueue, []uint64{context, device, properties}, nil, firstQueue+i)
	}
	m.call(cl.CreateKernel, nil, nil, kernel)
	m.call(cl.CreateBuffer, []uint64{context, 0, 64 * buffers, 0}, nil, firstBuffer-1)
	for i := range buffers {
		if areParts {
			m.call(cl.CreateSubBuffer, []uint64{firstBuffer - 1, 0, 0, 1}, [][]byte{3: words(64*i, 64)}, firstBuffer+i)
		} else {
			m.call(cl.CreateBuffer, []uint64{context, 0, 64, 0}, nil, firstBuffer+i)
		}
	}
}

func (m *madeUp) setArgument(index, buffer uint64) {
	m.call(cl.SetKernelArg, []uint64{kernel, index, 8, 1}, [][]byte{3: words(firstBuffer + buffer)}, 0)
}

// event returns the handle of the latest event but some. A driver reuses the handles of released ones.
func (m *madeUp) event(age uint64) uint64 { return firstEvent + (m.events-min(age, m.events))%4096 }

// launch keeps the latest 2,048 events.
func (m *madeUp) launch(queue uint64, waitList ...uint64) {
	m.events++
	m.call(cl.EnqueueNDRangeKernel, []uint64{firstQueue + queue, kernel, 1, 0, 1, 0, uint64(len(waitList)), 1, 1},
		[][]byte{4: words(64), 7: words(waitList...)}, 0, [][]byte{8: words(m.event(0))}...)
	if m.events > 2048 {
		m.call(cl.ReleaseEvent, []uint64{m.event(2048)}, nil, 0)
	}
}

func (m *madeUp) upload(queue, buffer, from uint64) {
	m.call(cl.EnqueueWriteBuffer, []uint64{firstQueue + queue, firstBuffer + buffer, 0, 0, 64, hostMemory + 64*from, 0, 0, 0}, nil, 0, [][]byte{5: words(1)}...)
}

// shapes holds the programs that are hardest to check for races. None ever waits, unless its name says so.
var shapes = []struct {
	name                        string
	queues, properties, buffers uint64
	areParts                    bool
	step                        func(m *madeUp, i uint64)
}{
	{"one queue, kernels with 8 buffers", 1, 0, 8, false, func(m *madeUp, i uint64) {
		if i < 8 {
			m.setArgument(i, i)
		}
		m.call(cl.EnqueueNDRangeKernel, []uint64{firstQueue, kernel, 1, 0, 1, 0, 0, 0, 0}, [][]byte{4: words(64)}, 0)
	}},
	{"1,000 queues, each after the last", 1000, 0, 1, false, func(m *madeUp, i uint64) {
		if i == 0 {
			m.setArgument(0, 0)
		}
		m.launch(i%1000, m.event(0))
	}},
	{"1,000 queues, random wait lists", 1000, 0, 1000, false, func(m *madeUp, _ uint64) {
		m.setArgument(0, m.Uint64N(1000))
		m.launch(m.Uint64N(1000), m.event(m.Uint64N(2000)), m.event(m.Uint64N(2000)))
	}},
	{"1,000 threads with a queue each, which wait", 1000, 0, 1000, false, func(m *madeUp, i uint64) {
		m.thread = i % 1000
		if m.upload(m.thread, m.thread, m.thread); i/1000%10 == 9 {
			m.call(cl.Finish, []uint64{firstQueue + m.thread}, nil, 0)
		}
	}},
	{"out of order, 10,000 sub-buffers between barriers", 1, cl.QueueOutOfOrder, 10_000, true, func(m *madeUp, i uint64) {
		if m.upload(0, i%10_000, i%10_000); i%10_000 == 9999 {
			m.call(cl.EnqueueBarrierWithWaitList, []uint64{firstQueue, 0, 0, 0}, nil, 0)
		}
	}},
	{"4 queues, 100,000 sub-buffers, new host memory", 4, 0, 100_000, true, func(m *madeUp, i uint64) { m.upload(i%4, i%100_000, i) }},
	{"one queue, 400,000 buffers", 1, 0, 400_000, false, func(m *madeUp, i uint64) { m.upload(0, i%400_000, 0) }},
	{"one queue, user events that are never set", 1, 0, 1, false, func(m *madeUp, i uint64) {
		m.setArgument(0, 0)
		m.call(cl.CreateUserEvent, []uint64{context}, nil, firstEvent-1-i)
		m.launch(0, firstEvent-1-i)
		m.call(cl.ReleaseEvent, []uint64{firstEvent - 1 - i}, nil, 0)
	}},
	{"out of order, every command in a race", 1, cl.QueueOutOfOrder, 1, false, func(m *madeUp, _ uint64) { m.upload(0, 0, 0) }},
}

func BenchmarkRaces(b *testing.B) {
	fmt.Printf("\n%-58s%10s%10s%10s\n", "The summary, in processor seconds", "1e6 calls", "1e7 calls", "peak, MB")
	for _, shape := range shapes {
		var figures []float64
		var peak float64
		for _, calls := range []uint64{1e6, 1e7} {
			m := &madeUp{File: tracetest.New(), Rand: rand.New(rand.NewPCG(1, 2))}
			m.setUp(shape.queues, shape.properties, shape.buffers, shape.areParts)
			for i := uint64(0); m.calls < calls; i++ {
				shape.step(m, i)
			}
			path := filepath.Join(b.TempDir(), "made-up"+tracefile.Ending)
			require.NoError(b, os.WriteFile(path, m.Bytes(), 0o600))
			// A child's peak begins at its parent's, so that is reset.
			m = nil
			debug.FreeOSMemory()
			require.NoError(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))

			report := exec.Command(harness.Built(b, "clmux"), "report", path)
			summary, _ := report.Output() // The program leaks.
			require.Contains(b, string(summary), "Functions")
			require.NotContains(b, string(summary), "cut short")
			require.Equal(b, strings.Contains(shape.name, "race"), strings.Contains(string(summary), "\nRaces"))
			figures = append(figures, (report.ProcessState.UserTime() + report.ProcessState.SystemTime()).Seconds())
			peak = float64(report.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
			require.NoError(b, os.Remove(path))
		}
		printRow(shape.name, append(figures, peak), 0)
	}
}
