package translate

import (
	"clmux/internal/cl"
	"clmux/internal/native"
)

// Migration changes only when memory moves, so a command that merely keeps its place among the others can stand for it.

// Bits of cl_mem_migration_flags. cl_ext_migrate_memobject has only the first.
const (
	migrateToHost = 1 << iota
	migrateContentUndefined
)

// isValidMigration checks the count, the list and the flags of either kind of migration.
func isValidMigration(count, list, flags uint64) bool {
	return count != 0 && list != 0 && flags&^(migrateToHost|migrateContentUndefined) == 0
}

func (t *Translator) migrateThroughEquivalent(call *Call) cl.Status {
	args := &call.Args
	status := t.callEquivalent(call, args[0], args[1], args[2], args[3]&^migrateContentUndefined, args[4], args[5], args[6])
	// The platform may offer the function for another of its devices.
	if queue := t.subjectOf(call); isRefusal(status) && !queue.mayUse("cl_ext_migrate_memobject") {
		return t.migrateByMarker(call)
	}
	return status
}

func (t *Translator) migrateByMarker(call *Call) cl.Status {
	queue, count, objects := call.Args[0], call.Args[1], call.Args[2]
	if !isValidMigration(count, objects, call.Args[3]) {
		return cl.InvalidValue
	}
	context, status := t.number(call, cl.GetCommandQueueInfo, queue, queueContext, wordSize)
	if status != cl.Success {
		return status
	}
	for i := range count {
		object := uint64(*native.At[uintptr](uintptr(objects) + uintptr(i)*native.WordSize))
		if !t.canDispatchBy(object) {
			return cl.InvalidMemObject
		}
		switch owner, status := t.number(call, cl.GetMemObjectInfo, object, memContext, wordSize); {
		case status != cl.Success:
			return status
		case owner != context:
			return cl.InvalidContext
		}
	}
	return t.enqueuePlaceholder(call, queue, waitList{call.Args[4], call.Args[5]}, call.Args[6])
}

func (t *Translator) migrateSVMByMarker(call *Call) cl.Status {
	if queue := t.subjectOf(call); queue.everyDevice(hasNoCoreSVM) {
		return call.refuseForDevice(wholeFunction, cl.InvalidOperation)
	}
	if !isValidMigration(call.Args[1], call.Args[2], call.Args[4]) {
		return cl.InvalidValue
	}
	for i := range call.Args[1] {
		if *native.At[uintptr](uintptr(call.Args[2]) + uintptr(i)*native.WordSize) == 0 {
			return cl.InvalidValue
		}
	}
	return t.enqueuePlaceholder(call, call.Args[0], waitList{call.Args[5], call.Args[6]}, call.Args[7])
}

// hasNoCoreSVM reports whether a program is told that the device has no SVM.
func hasNoCoreSVM(device query) bool {
	if capabilities, known := device.askNumber(deviceSVMCapabilities, 8); known {
		return capabilities == 0
	}
	return !hasTranslatedSVM(device)
}

// enqueuePlaceholder enqueues a command that waits as an ordinary one does, and does nothing. That is a marker, except
// that in an out-of-order queue a marker without a list would wait for every earlier command.
func (t *Translator) enqueuePlaceholder(call *Call, queue uint64, wait waitList, event uint64) cl.Status {
	if wait == (waitList{}) && event != 0 {
		if bits, _ := t.number(call, cl.GetCommandQueueInfo, queue, cl.QueueProperties, 8); bits&queueOutOfOrder != 0 {
			return t.enqueueNoOp(call, queue, wait, event)
		}
	}
	return t.enqueueMarker(call, queue, wait, event)
}
