package harness

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"clmux/cmd/clgen/api"
)

// Sweep holds the outcome of every function, by platform name and then function
// name. The three that the loader answers itself are left out. An outcome is:
//
//	intact              the driver got every argument, and the caller its results
//	returned CODE       no driver was called; CODE was the status, and any pointer NULL
//	returned nothing    the same, of a function that has no status
//	diverted to NAME    the driver's first call was to another function
//	reached PLATFORM    another platform was called
//	garbled ...         an argument or a result changed on the way
//	not offered         look-up gave NULL for a function that is not exported
type Sweep map[string]map[string]string

// Intact is the outcome of a forwarded call.
const Intact = "intact"

// Refused returns the outcome of a call of f that the loader fails with the named error.
func Refused(f api.Function, errorName string) string {
	if !f.ReturnsStatus() && !f.HasErrcode() {
		return "returned nothing"
	}
	for _, e := range API().Errors {
		if e.Name == errorName {
			return fmt.Sprint("returned ", e.Code)
		}
	}
	panic("no error is named " + errorName)
}

// Swept returns the functions that a sweep calls on the toolchain's system.
func (c Toolchain) Swept() []api.Function {
	var swept []api.Function
	for _, f := range API().Functions {
		if f.Route != api.ByLoader && (c.Windows || !f.Windows) {
			swept = append(swept, f)
		}
	}
	return swept
}

// Sweeper builds tests/fake/caller.c.
func (c Toolchain) Sweeper(t testing.TB) string {
	t.Helper()
	return c.Program(t, FakeSource("caller.c"), FakeSource("zcaller.c"))
}

// ParseSweep reads the output of the program that Sweeper builds.
func ParseSweep(stdout string) Sweep {
	sweep := Sweep{}
	for line := range strings.Lines(stdout) {
		if fields := strings.Split(strings.TrimSpace(line), "\t"); len(fields) == 3 {
			sweep.set(fields[0], fields[1], fields[2])
		}
	}
	return sweep
}

// Sweep calls every function on every platform, all of which must be fakes. The calls take the general path unless an
// argument is "warm". tests/fake/caller.c lists the other arguments.
func (s *Scenario) Sweep(args ...string) Sweep {
	s.t.Helper()
	sweep := ParseSweep(s.Run(Native().Sweeper(s.t), args...).OK().Stdout)
	require.NotEmpty(s.t, sweep)
	for platform, outcomes := range sweep {
		require.Len(s.t, outcomes, len(Native().Swept()), platform)
	}
	return sweep
}

// Except returns the part of the sweep whose outcome was not usual.
func (s Sweep) Except(usual string) Sweep {
	rest := Sweep{}
	for platform, outcomes := range s {
		for function, outcome := range outcomes {
			if outcome != usual {
				rest.set(platform, function, outcome)
			}
		}
	}
	return rest
}

func (s Sweep) set(platform, function, outcome string) {
	if s[platform] == nil {
		s[platform] = map[string]string{}
	}
	s[platform][function] = outcome
}
