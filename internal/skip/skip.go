// Package skip says why a driver or layer was left out.
package skip

import "errors"

// Reason is the kind of a fault. Its text appears in logs and in JSON reports.
type Reason string

// Faults of the registration.
const (
	Empty      Reason = "empty"
	NotRegular Reason = "not a regular file"
	TooLarge   Reason = "too large"
	Unreadable Reason = "unreadable"
	Malformed  Reason = "malformed"
	// AwaitsReboot marks the driver of a Windows device whose update is not finished.
	AwaitsReboot Reason = "awaits a reboot"
)

// Faults of the library.
const (
	MissingLibrary    Reason = "missing library"
	MissingDependency Reason = "missing dependency"
	WrongArchitecture Reason = "wrong architecture"
	UndefinedSymbol   Reason = "undefined symbol"
	Truncated         Reason = "truncated"
	NotLibrary        Reason = "not a library"
	LoadFailed        Reason = "cannot load"
	NotDriver         Reason = "not a driver"
	NotLayer          Reason = "not a layer"
	IsLoader          Reason = "a loader"
	NoPlatforms       Reason = "no platforms"
	InitFailed        Reason = "failed to start"
)

// What a trial in a child process found.
const (
	Crashed  Reason = "crashed"
	Exited   Reason = "exited"
	TimedOut Reason = "timed out"
)

// Decisions of policy.
const (
	Masked      Reason = "masked"
	Duplicate   Reason = "duplicate"
	Disabled    Reason = "disabled"
	NotSelected Reason = "not selected"
	Ignored     Reason = "ignored" // set where the process must not trust it
	// NotAlone marks an implementation without cl_khr_icd, whose objects cannot be told from another driver's.
	NotAlone Reason = "not alone"
)

// Error is a reason with its details.
type Error struct {
	Reason Reason
	Detail string
	// Missing is the absent library or symbol, where the reason has one.
	Missing string
}

// Because returns an Error.
func Because(reason Reason, detail string) *Error { return &Error{Reason: reason, Detail: detail} }

func (e *Error) Error() string { return string(e.Reason) + ": " + e.Detail }

// From returns err as an Error, under the fallback reason if it has none.
func From(err error, fallback Reason) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	return Because(fallback, err.Error())
}
