package doctor

import (
	"runtime"
	"slices"

	"clmux/cmd/clmux/internal/diagnosis/known"
	"clmux/cmd/clmux/internal/diagnosis/trial"
	"clmux/internal/skip"
	"clmux/registry"
	"clmux/registry/settings"
)

// progress is how far a driver gets in a process of its own.
type progress int

const (
	useless progress = iota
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
		return useless
	}
}

// cure is a trial of one driver with some changes to its surroundings.
type cure struct {
	request trial.Request
	outcome trial.Outcome
	// causes are sentences on what was wrong, and fixes say what was changed.
	causes, fixes []string
	// bundled is what the program has brought that was in the way, or "".
	bundled string
	// least is how far the driver must get for the last change to be of use.
	least progress
}

// then returns a cure with one more change, which gives a variable a value or with a name alone unsets it.
func (c cure) then(cause, fix string, variables ...string) cure {
	c.request.Drivers, c.request.Variables = slices.Clone(c.request.Drivers), slices.Concat(c.request.Variables, variables)
	c.causes, c.fixes, c.least = append(slices.Clone(c.causes), cause), append(slices.Clone(c.fixes), fix), useless
	return c
}

func (c cure) entry() registry.Entry { return c.request.Drivers[0] }

func (c cure) known() *known.Driver {
	var platforms []string
	if c.outcome.Result != nil {
		platforms = namesOf(c.outcome.Result.Platforms, nil)
	}
	return known.Identify(c.entry().Library, platforms...)
}

func (e *Entry) known() *known.Driver {
	var platforms []string
	for _, platform := range e.Platforms {
		platforms = append(platforms, platform.Name)
	}
	return known.Identify(e.Library, platforms...)
}

// isBetterThan also takes it for progress that a missing dependency has given way to the next.
func (c cure) isBetterThan(other cure) bool {
	now, before := progressOf(c.outcome), progressOf(other.outcome)
	if now == notLoaded && before == notLoaded && other.outcome.Fault().Reason == skip.MissingDependency {
		return c.outcome.Fault().Missing != other.outcome.Fault().Missing
	}
	return now > before && now >= c.least
}

// findCure tries one change after another on a driver, and keeps each that gets it further.
func (e *examination) findCure(entry registry.Entry, outcome trial.Outcome) (cure, error) {
	const mostChanges, mostTries = 8, 8
	best := cure{request: e.machine.Request(entry), outcome: outcome}
	best.request.Exit = true
	for range mostChanges {
		base := best
		if got := progressOf(base.outcome); got == works || got == useless {
			break
		}
		bundled, err := e.findBundled(base)
		if err != nil {
			return best, err
		}
		if bundled != "" {
			base.bundled, best.bundled = bundled, bundled
		}
		changes := slices.Concat(e.otherCopies(base), e.otherPlaces(base), e.lazyBinding(base), e.switches(base))
		for _, change := range changes[:min(len(changes), mostTries)] {
			if change.outcome, err = trial.Run(e.ctx, change.request); err != nil {
				if e.ctx.Err() != nil {
					return best, err
				}
				continue // No process starts with that change.
			}
			isFirst := len(best.fixes) == len(base.fixes)
			if change.isBetterThan(base) && (isFirst || progressOf(change.outcome) > progressOf(best.outcome)) {
				best = change
			}
			if progressOf(best.outcome) == works {
				break
			}
		}
		if len(best.fixes) == len(base.fixes) {
			break
		}
	}
	return best, nil
}

func (e *examination) lazyBinding(c cure) []cure {
	fault, pattern := c.outcome.Fault(), e.machine.Pattern(c.entry())
	if runtime.GOOS != "linux" || fault == nil || fault.Reason != skip.UndefinedSymbol || pattern == "" {
		return nil
	}
	value := e.listWith("lazy", pattern)
	change := c.then("It does not call "+fault.Missing+" while it starts. A later call would end the program.",
		"bind it lazily, until it is updated", settings.Variable("lazy")+"="+value)
	change.least = noPlatform
	return []cure{change}
}
