package profile

import (
	"fmt"
	"math"

	"clmux/internal/cl"
)

// contextNumber identifies a context, in less room than its handle. It is 0 for one that is not known.
type contextNumber uint16

// contextState is kept after the context is released, since its objects may outlive it.
type contextState struct {
	caller  uint64
	devices []*Device
}

func (r *replay) addContext(call *Call) contextNumber {
	if len(r.contexts) > math.MaxUint16 {
		return 0
	}
	r.contexts = append(r.contexts, contextState{caller: call.caller})
	return contextNumber(len(r.contexts) - 1)
}

func (r *replay) setContextDevices(context uint64, handles []uint64) {
	var devices []*Device
	for _, handle := range handles {
		devices = append(devices, r.device(handle))
	}
	if number := r.objects.find(cl.ContextClass, context).context; number != 0 {
		r.contexts[number].devices = devices
	}
}

// contextOf returns the context of a call's first argument.
func (r *replay) contextOf(call *Call) contextNumber {
	if effects[call.Slot].handles&1 == 0 {
		return 0
	}
	return r.objects.find(call.Function().Params()[0].Class, call.args[0]).context
}

// usedObject is an object that a call uses.
type usedObject struct {
	key
	role string
}

// objectsUsedBy returns the handles among a call's arguments.
func objectsUsedBy(call *Call) (used []usedObject) {
	for i, param := range call.Function().Params() {
		switch {
		case effects[call.Slot].handles>>i&1 == 0:
		case param.Extent == cl.NotFollowed:
			used = append(used, usedObject{key{param.Class, call.args[i]}, param.Name()})
		default:
			for index, handle := range wordsOf(call.Data[i], call.WordSize) {
				used = append(used, usedObject{key{param.Class, handle}, fmt.Sprintf("%s[%d]", param.Name(), index)})
			}
		}
	}
	return used
}

func (r *replay) contextCause(used []usedObject) cause {
	var first usedObject
	var firstContext contextNumber
	for _, one := range used {
		switch context := r.objects.alive[one.class][one.handle].context; {
		case context == 0 || context == firstContext:
		case firstContext == 0:
			first, firstContext = one, context
		default:
			a, b := r.callerAt(r.contexts[firstContext].caller).String(), r.callerAt(r.contexts[context].caller).String()
			if a == b {
				return fixedCause(fmt.Sprintf("%s and %s belong to different contexts, both made in %s", first.role, one.role, a))
			}
			return fixedCause(fmt.Sprintf("%s and %s belong to different contexts, made in %s and in %s", first.role, one.role, a, b))
		}
	}
	return cause{}
}
