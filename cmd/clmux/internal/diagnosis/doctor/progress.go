package doctor

import (
	"clmux/cmd/clmux/internal/diagnosis/trial"
	"clmux/internal/skip"
)

// progress is how far a driver gets in a process of its own. A higher value is further.
type progress int

const (
	// unfixable is for a fault that no change to the environment can fix, such as a file that is not a driver.
	unfixable progress = iota
	notFound
	notLoaded
	dies
	noPlatform
	noDevice
	works
)

func progressOf(outcome trial.Outcome) progress {
	switch fault := outcome.Fault(); {
	case outcome.Death != nil:
		return dies
	case fault == nil && len(outcome.Devices()) > 0:
		return works
	case fault == nil:
		return noDevice
	case fault.Reason == skip.NoPlatforms:
		return noPlatform
	case fault.Reason == skip.MissingLibrary || fault.Reason == skip.WrongArchitecture:
		return notFound
	case fault.Reason == skip.MissingDependency || fault.Reason == skip.UndefinedSymbol || fault.Reason == skip.LoadFailed:
		return notLoaded
	default:
		return unfixable
	}
}
