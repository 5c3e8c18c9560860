package profile_test

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/cmd/clmux/internal/traces/profile"
	"clmux/internal/cl"
	"clmux/internal/tracefile"
	"clmux/internal/tracefile/tracetest"
)

const context, device, queue, memory, event = 0x1000, 0x2000, 0x3000, 0x4000, 0x5000

// script builds a trace whose records are a microsecond apart.
type script struct {
	*tracetest.File
	now, calls uint64
}

func newScript() *script {
	s := &script{File: tracetest.New()}
	s.end(s.begin(cl.CreateCommandQueue, context, device), cl.Success, queue)
	s.end(s.begin(cl.ReleaseCommandQueue, queue), cl.Success, 0)
	return s
}

func (s *script) write(kind tracefile.Kind, words []uint64, data ...[]byte) {
	s.now += 1000
	s.Write(0, kind, s.now, words, data...)
}

func (s *script) begin(slot cl.Slot, args ...uint64) (id uint64) {
	s.calls++
	s.write(tracefile.Kind(slot), append(append([]uint64{s.calls, 1, 0}, args...), make([]uint64, cl.MaxParams-len(args))...))
	return s.calls
}

func (s *script) end(id uint64, status cl.Status, value uint64, outputs ...[]byte) {
	s.write(tracefile.Return, []uint64{id, uint64(status), value, 1}, outputs...)
}

func (s *script) call(slot cl.Slot, args ...uint64) { s.end(s.begin(slot, args...), cl.Success, 0) }

func (s *script) makeBuffer(handle uint64) {
	s.end(s.begin(cl.CreateBuffer, context, 0, 8), cl.Success, handle)
}

func (s *script) report(t *testing.T, listeners ...profile.Listener) *profile.Report {
	report, err := profile.FromBytes(s.Bytes(), listeners...)
	require.NoError(t, err)
	require.Empty(t, report.Processes[0].CutShort)
	return report
}

func TestWhichUsesOfAReleasedHandleAreReported(t *testing.T) {
	lookUp := func(s *script, name string) {
		s.calls++
		s.write(tracefile.Kind(cl.GetExtensionFunctionAddress), []uint64{s.calls, 1, 0, 0x10}, []byte(name+"\x00"))
		s.end(s.calls, cl.Success, 0x20)
	}
	use := func(s *script) { s.call(cl.GetMemObjectInfo, memory) }
	for name, c := range map[string]struct {
		then func(*script)
		want int
	}{
		"used":                 {use, 1},
		"released again":       {func(s *script) { s.call(cl.ReleaseMemObject, memory) }, 1},
		"used in a crash":      {func(s *script) { s.begin(cl.GetMemObjectInfo, memory) }, 1},
		"made again":           {func(s *script) { s.makeBuffer(memory); use(s) }, 0},
		"of another type now":  {func(s *script) { s.call(cl.RetainKernel, memory) }, 0},
		"still being made":     {func(s *script) { id := s.begin(cl.CreateBuffer); use(s); s.end(id, cl.Success, memory) }, 0},
		"made by an extension": {func(s *script) { lookUp(s, "clImportMemoryARM"); use(s) }, 0},
		"with an extension that creates another class": {func(s *script) { lookUp(s, "clEnqueueMemcpyINTEL"); use(s) }, 1},
		"refused, though an extension creates that class": {func(s *script) {
			lookUp(s, "clImportMemoryARM")
			s.end(s.begin(cl.GetMemObjectInfo, memory), cl.InvalidMemObject, 0)
		}, 1},
	} {
		s := newScript()
		s.makeBuffer(memory)
		s.call(cl.ReleaseMemObject, memory)
		c.then(s)
		assert.Len(t, s.report(t).UsesAfterRelease, c.want, name)
	}
}

func TestAHandleIsReusedBeforeItsReleaseReturns(t *testing.T) {
	s := newScript()
	s.makeBuffer(memory)
	release := s.begin(cl.ReleaseMemObject, memory)
	s.makeBuffer(memory)
	s.end(release, cl.Success, 0)
	report := s.report(t)
	assert.Empty(t, report.UsesAfterRelease)
	assert.Len(t, report.Leaks, 1)
}

func TestReferencesThatACallbackTakesBeforeItsObjectIsReturned(t *testing.T) {
	const program = 0x6000
	for slot, releases := range map[cl.Slot]int{cl.RetainProgram: 2, cl.ReleaseProgram: 0} {
		s := newScript()
		link := s.begin(cl.LinkProgram)
		s.call(slot, program)
		s.end(link, cl.Success, program)
		for range releases {
			s.call(cl.ReleaseProgram, program)
		}
		assert.True(t, s.report(t).Healthy(), slot)
	}
}

func TestAnObjectFromAQueryCanBeRetainedAndLeak(t *testing.T) {
	s := newScript()
	s.end(s.begin(cl.GetEventInfo, event, cl.EventCommandQueue), cl.Success, 0, nil, nil, nil, binary.LittleEndian.AppendUint64(nil, queue))
	s.call(cl.RetainCommandQueue, queue)
	s.call(cl.RetainCommandQueue, queue)
	s.call(cl.ReleaseCommandQueue, queue)
	assert.Equal(t, "1 queue, from clRetainCommandQueue", s.report(t).Leaks[0].Message)
	s.call(cl.ReleaseCommandQueue, queue)
	s.call(cl.GetCommandQueueInfo, queue)
	assert.True(t, s.report(t).Healthy())
}

func TestSVMThatACommandFrees(t *testing.T) {
	free := func(count uint64, status cl.Status) *script {
		s, list := newScript(), []byte{}
		for i := range count {
			s.end(s.begin(cl.SVMAlloc, context, 0, 8), cl.Success, memory+i)
			list = binary.LittleEndian.AppendUint64(list, memory+i)
		}
		s.calls++
		s.write(tracefile.Kind(cl.EnqueueSVMFree), []uint64{s.calls, 1, 0, 0, count, 1, 0}, nil, nil, list)
		s.end(s.calls, status, 0)
		return s
	}
	assert.True(t, free(2, cl.Success).report(t).Healthy())
	long := free(200, cl.Success).report(t)
	assert.True(t, long.Healthy())
	assert.EqualValues(t, 72, long.Processes[0].Untracked)
	refused := free(1, cl.InvalidValue)
	refused.call(cl.SVMFree, context, memory)
	assert.Empty(t, refused.report(t).UsesAfterRelease)
}

func TestAReturnMayBeReadBeforeItsCall(t *testing.T) {
	s := newScript()
	s.end(s.calls+1, cl.Success, 0)
	s.begin(cl.Finish)
	assert.True(t, s.report(t).Healthy())
}

func TestObjectsBeyondTheLimitAreCounted(t *testing.T) {
	s := newScript()
	for i := range uint64(profile.MaxLiveObjects + 5) {
		s.makeBuffer(memory + i)
	}
	assert.EqualValues(t, profile.MaxLiveObjects+5, s.report(t).Leaks[0].Count)
	s.call(cl.ReleaseMemObject, memory+profile.MaxLiveObjects)
	for i := range uint64(profile.ReleasedPerGeneration + 1) {
		s.call(cl.ReleaseMemObject, memory+i)
	}
	s.call(cl.RetainMemObject, memory+1)
	report := s.report(t)
	assert.EqualValues(t, 5, report.Processes[0].Untracked)
	assert.EqualValues(t, profile.MaxLiveObjects-profile.ReleasedPerGeneration-1, report.Leaks[0].Count)
	assert.Len(t, report.UsesAfterRelease, 1)
}

// commands is a Listener.
type commands []profile.Command

func (*commands) Begin(*profile.Process)       {}
func (*commands) Call(*profile.Call)           {}
func (c *commands) Command(m *profile.Command) { *c = append(*c, *m) }

func (s *script) run(status cl.Status, queued, start, end uint64) {
	id := s.begin(cl.EnqueueReadBuffer, queue, 0, 0, 0, 64)
	s.end(id, cl.Success, 0)
	s.write(tracefile.Command, []uint64{id, uint64(status), queued, start, end})
}

func TestBusyTimeCountsOverlapsOnce(t *testing.T) {
	s, random, busy := newScript(), rand.New(rand.NewPCG(3, 4)), map[uint64]bool{}
	for range 300 {
		start := 10 + random.Uint64N(5000)
		end := start + random.Uint64N(30)
		s.run(cl.Success, start, start, end)
		for ; start < end; start++ {
			busy[start] = true
		}
	}
	assert.EqualValues(t, len(busy), s.report(t).Devices[0].Busy)
}

func TestADevicesClockIsFollowedAsItDrifts(t *testing.T) {
	for _, rate := range []float64{0.99, 1.01} {
		s, seen := newScript(), commands{}
		for range 2000 {
			queued := 1<<60 + uint64(rate*float64(s.now+1500))
			s.run(cl.Success, queued, queued+100, queued+200)
		}
		s.report(t, &seen)
		require.Len(t, seen, 2000)
		for _, command := range seen {
			require.InDelta(t, 600, command.Start-command.Enqueued, 500)
			require.Equal(t, 100*time.Nanosecond, command.End-command.Start)
		}
	}
}

func TestCommandsThatFailOrHaveNoTimes(t *testing.T) {
	s := newScript()
	s.run(cl.OutOfResources, 0, 0, 0)
	s.run(cl.Success, 0, 0, 0)
	s.run(cl.Success, 5, 9, 7)
	s.run(cl.Success, 0, 2, 3)
	report := s.report(t)
	assert.Equal(t, "ReadBuffer was enqueued, and then ended with CL_OUT_OF_RESOURCES", report.Failures[0].Message)
	assert.EqualValues(t, 3, report.Processes[0].Untimed)
	assert.Zero(t, report.Transfers[0].Timed)
}

func TestAReleasedEventMayBeUsedInItsCallback(t *testing.T) {
	for callbacks := range 2 {
		s := newScript()
		s.end(s.begin(cl.EnqueueMarker, 0, 1), cl.Success, 0, nil, binary.LittleEndian.AppendUint64(nil, event))
		for range callbacks {
			s.call(cl.SetEventCallback, event)
		}
		s.call(cl.ReleaseEvent, event)
		s.call(cl.GetEventInfo, event)
		assert.Len(t, s.report(t).UsesAfterRelease, 1-callbacks)
	}
}
