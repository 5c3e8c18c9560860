package profile

import (
	"cmp"
	"fmt"

	"clmux/internal/cl"
)

// handleCause explains a failure, or a call that has not returned, by the objects that it was given.
func (r *replay) handleCause(call *Call, more ...usedObject) cause {
	if call.Status == cl.ExecStatusErrorForEventsInWaitList {
		return r.abortCause(call.waitsFor)
	}
	// The error code is no guide, since a driver that trusts a false handle reads nonsense through it.
	used := append(objectsUsedBy(call), more...)
	// A forked child uses its parent's objects, which its own trace does not have.
	knowsObjects := r.contextOf(call) != 0 || len(used) == 1 && len(r.contexts) > 1
	for _, one := range used {
		if one.class == cl.MemClass && knowsObjects && r.isFalseHandle(one.handle) {
			return r.falseHandleCause(one.role, one.handle)
		}
	}
	return r.contextCause(used)
}

// isFalseHandle reports whether a value is known not to be a memory object. A released one is reported as such instead.
func (r *replay) isFalseHandle(value uint64) bool {
	o := &r.objects
	_, isReleased := o.findReleased(key{cl.MemClass, value})
	return value != 0 && !isReleased && !o.isAlive(cl.MemClass, value) &&
		!r.extensions.creates[cl.MemClass] && o.creationsInProgress[cl.MemClass] <= 0 && r.process.Untracked == 0
}

func (r *replay) falseHandleCause(role string, value uint64) cause {
	for class, name := range classNames {
		if r.objects.isAlive(cl.Class(class), value) {
			article := "a"
			if class == int(cl.EventClass) || class == int(svmClass) {
				article = "an"
			}
			return fixedCause(fmt.Sprintf("%s is %s %s, not a memory object", role, article, name))
		}
	}
	const what = "not a memory object that this process holds; host memory must first be made into a buffer or an image"
	return cause{role + " is " + what, fmt.Sprintf("%s is %#x, which is %s", role, value, what)}
}

// crashCause finds a mistake in the arguments of a call that has not returned.
func (r *replay) crashCause(call *Call) cause {
	switch {
	case isLaunch(call.Slot):
		return cmp.Or(r.launchFlaw(call), r.launchHandleCause(call))
	case call.Slot == cl.SetKernelArg:
		return r.argumentValueCause(call)
	}
	return r.handleCause(call)
}
