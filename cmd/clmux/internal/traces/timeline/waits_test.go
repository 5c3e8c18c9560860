package timeline_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
)

func TestWhichWaitsGetArrows(t *testing.T) {
	const event, otherEvent = 0x50, 0x51
	const marker, barrier, task = cl.EnqueueMarkerWithWaitList, cl.EnqueueBarrierWithWaitList, cl.EnqueueTask
	const fromMarker, fromBarrier = "MarkerWithWaitList -> (unnamed)", "BarrierWithWaitList -> (unnamed)"
	runAwaited := func(s *script) { s.ran(s.enqueue(marker, inOrder, event), 0, 10) }
	runWaiter := func(s *script) { s.ran(s.enqueue(task, outOfOrder, 0, event), 50, 60) }
	for name, c := range map[string]struct {
		program func(*script)
		want    []string
	}{
		"on another queue": {func(s *script) { runAwaited(s); runWaiter(s) }, []string{fromMarker}},
		"with the waiter's record first, and on another clock": {func(s *script) {
			awaited := s.enqueue(marker, onOtherDevice, event)
			runWaiter(s)
			s.ranByClock(awaited, 0, 10, 1<<50)
		}, []string{fromMarker}},
		"between commands of no length": {func(s *script) {
			s.ran(s.enqueue(marker, inOrder, event), 50, 50)
			s.ran(s.enqueue(task, outOfOrder, 0, event), 50, 50)
		}, []string{fromMarker}},
		"for two commands, back to back": {func(s *script) {
			runAwaited(s)
			s.ran(s.enqueue(barrier, inOrder, otherEvent), 10, 20)
			s.ran(s.enqueue(task, inOrder, 0, event, otherEvent), 20, 30)
		}, []string{fromMarker, fromBarrier}},
		"by two commands": {func(s *script) { runAwaited(s); runWaiter(s); runWaiter(s) }, []string{fromMarker, fromMarker}},
		"with a handle that is reused before the times come": {func(s *script) {
			first, waiter := s.enqueue(marker, inOrder, event), s.enqueue(task, outOfOrder, 0, event)
			s.call(cl.ReleaseEvent, event)
			s.ran(s.enqueue(barrier, inOrder, event), 10, 20)
			s.ran(first, 0, 10)
			s.ran(waiter, 30, 40)
			runWaiter(s)
		}, []string{fromMarker, fromBarrier}},
		"with a handle that is reused before its release returns": {func(s *script) {
			runAwaited(s)
			release := s.begin(2, cl.ReleaseEvent, []uint64{event})
			s.ran(s.enqueue(barrier, inOrder, event), 10, 20)
			s.end(release, 0)
			runWaiter(s)
		}, []string{fromBarrier}},
		"with a handle that an extension reuses": {func(s *script) { runAwaited(s); s.call(cl.ReleaseEvent, event); runWaiter(s) }, nil},
		"with a reference left": {func(s *script) {
			runAwaited(s)
			s.call(cl.RetainEvent, event)
			s.call(cl.ReleaseEvent, event)
			runWaiter(s)
		}, []string{fromMarker}},
		"for a user event that reuses a handle before its release returns": {func(s *script) {
			runAwaited(s)
			s.begin(2, cl.ReleaseEvent, []uint64{event})
			s.create(event, cl.CreateUserEvent, context)
			runWaiter(s)
		}, nil},
		"for a command without times": {func(s *script) { s.enqueue(marker, inOrder, event); runWaiter(s) }, nil},
		"by a command without times":  {func(s *script) { runAwaited(s); s.enqueue(task, inOrder, 0, event) }, nil},
		"where the clocks disagree":   {func(s *script) { s.ran(s.enqueue(marker, onOtherDevice, event), 51, 52); runWaiter(s) }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScript()
			c.program(s)
			assert.Equal(t, c.want, s.view(t).waits)
		})
	}
}
