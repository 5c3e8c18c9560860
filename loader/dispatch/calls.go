package dispatch

import (
	"clmux/icd/translate"
	"clmux/internal/cl"
)

// Serve handles the functions that the loader answers itself, such as clGetPlatformIDs and extension look-up.
// It sets the call's Status and Value, or returns true if the call must be forwarded to a driver.
func (d *Dispatcher) Serve(call *translate.Call) (forward bool) {
	args, status := &call.Args, cl.Success
	switch cl.Slot(call.Slot) {
	case cl.GetPlatformIDs:
		status = d.listPlatforms(uint32(args[0]), uintptr(args[1]), uintptr(args[2]))
	case cl.GetExtensionFunctionAddress:
		call.Value = uint64(d.findFunction(uintptr(args[0])))
	case cl.GetExtensionFunctionAddressForPlatform:
		function, isOurs := d.ownFunction(uintptr(args[1]))
		if !isOurs {
			function = d.coreStandIn(uintptr(args[0]), uintptr(args[1]))
		}
		call.Value, forward = uint64(function), !isOurs && function == 0
	case cl.UnloadCompiler:
		// clUnloadCompiler is only a hint, and has no platform argument to dispatch by.
	}
	call.Status = status
	return forward
}

// Dispatch handles a call on an object when no shortcut applies. It returns the driver's function
// to call, or else 0 after setting the call's Status and Value. invalid is the error for a NULL object.
func (d *Dispatcher) Dispatch(call *translate.Call, object uintptr, invalid cl.Status) uintptr {
	slot := cl.Slot(call.Slot)
	call.Value = 0
	set, vendor, status := d.vendorOf(object, slot, invalid)
	if vendor == nil {
		call.Status = status
		return 0
	}
	entry, way := vendor.Read(object, slot), translated
	if entry.Function != 0 {
		way = set.handlingOf(vendor, slot)
	}
	call.ClearRefusal()
	switch {
	case entry.Function != 0 && d.showsRetrier(set, slot) && d.retry(vendor, call):
	case way == translated && !set.translates:
		call.RefuseUntranslated()
	case way == translated:
		d.translate(vendor, call)
	case way == wrapped:
		d.remember(set, vendor, slot, entry, way)
		vendor.translator.Wrap(call)
	case way == forwarded && d.retrier.Load().CountsKernels(slot):
		vendor.translator.Forward(call)
	case way == forwarded:
		d.remember(set, vendor, slot, entry, way)
		return entry.Function
	case d.intercept(set, vendor, call):
		return entry.Function
	}
	if retrier := d.retrier.Load(); retrier.CountsKernels(slot) {
		retrier.AddKernels(vendor.Vendor, call)
	}
	if call.IsRefused() && d.BuiltInStack().WantsExplanations() {
		vendor.translator.Explain(call, set.translates, d.BuiltInStack().Explain)
	}
	return 0
}

// handling is what the loader does with the calls of one slot.
type handling uint8

const (
	forwarded   handling = iota // straight to the driver
	intercepted                 // by Dispatcher.intercept
	wrapped                     // by Translator.Wrap
	translated                  // by Translator.Translate, since the driver lacks the function
)

// handlingOf returns the handling of a slot, assuming that the driver has the function.
func (s *vendorSet) handlingOf(vendor *vendor, slot cl.Slot) handling {
	choosesDevices := slot == cl.GetDeviceIDs || slot == cl.CreateContextFromType
	switch {
	case s.translates && vendor.translator.Wraps(slot): // Translator.Wrap also runs the argument checks.
		return wrapped
	case vendor.ChecksArguments(slot), choosesDevices && (s.filtersDevices || vendor.RacyDeviceStart), slot == cl.GetDeviceIDs && s.timesDevices:
		return intercepted
	default:
		return forwarded
	}
}

// translate runs a translation. If that makes the translator start tracking a type of object, the shortcuts
// of that type's functions are dropped, so that the translator sees the objects' later calls.
func (d *Dispatcher) translate(vendor *vendor, call *translate.Call) {
	objectType := cl.Functions[call.Slot].Tracked
	wasTracked := vendor.translator.Tracks(objectType)
	vendor.translator.Translate(call)
	if wasTracked != vendor.translator.Tracks(objectType) {
		d.forgetShortcuts(objectType)
	}
}

// intercept checks or answers a call before the driver sees it. It returns true if the call must still be forwarded.
func (d *Dispatcher) intercept(set *vendorSet, vendor *vendor, call *translate.Call) (forward bool) {
	args, slot := &call.Args, cl.Slot(call.Slot)
	switch {
	case vendor.ChecksArguments(slot):
		call.Status = call.CheckArguments()
		return call.Status == cl.Success
	case slot == cl.GetDeviceIDs && set.filtersDevices:
		call.Status = d.listDevices(uintptr(args[0]), args[1], uint32(args[2]), uintptr(args[3]), uintptr(args[4]))
		return false
	case slot == cl.CreateContextFromType && set.filtersDevices:
		call.Value, call.Status = d.createContextFromType(call)
		return false
	case slot == cl.GetDeviceIDs:
		return d.askDriverForDevices(vendor, call, set.timesDevices)
	default:
		d.startDevices(vendor, d.ContextPlatform(uintptr(args[0])))
		return true
	}
}

// Answer handles a platform or device query that the driver has failed, and that may be newer than the driver.
func (d *Dispatcher) Answer(call *translate.Call) {
	if set, vendor, _ := d.vendorOf(uintptr(call.Args[0]), cl.Slot(call.Slot), call.Status); vendor != nil && set.translates {
		vendor.translator.Answer(call)
	}
}

// RunEquivalent serves a call of the extension function that Translator.InterceptLookUp stood in for.
func (d *Dispatcher) RunEquivalent(call *translate.Call) {
	_, vendor, status := d.vendorOf(uintptr(call.Args[0]), cl.Slot(call.Slot), cl.InvalidContext)
	if call.Value, call.Status = 0, status; vendor != nil {
		vendor.translator.RunEquivalent(call)
	}
}
