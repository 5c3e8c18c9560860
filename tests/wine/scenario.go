//go:build linux

package wine

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

// Folders of a scenario, relative to its root.
const (
	Programs = "app" // holds OpenCL.dll, and each program that runs
	Drivers  = "drivers"
)

// Scenario is a scratch folder and one architecture's view of the registry. It has exclusive use of that view from
// its first Run until its test ends.
type Scenario struct {
	// The embedded Scenario's own Run, List, Sweep and Add* are for Linux; these methods replace them.
	*harness.Scenario
	Arch Arch
	// CC builds the scenario's programs and fakes.
	CC harness.Toolchain

	t     testing.TB
	edits []edit
	owned []Arch
}

// New returns an empty scenario. A test may have one of each architecture at a time. It is skipped if arch is not one of Arches.
func New(t testing.TB, arch Arch) *Scenario {
	t.Helper()
	arch.skipUnlessRun(t)
	s := &Scenario{Scenario: harness.NewBare(t), Arch: arch, CC: arch.Toolchain(t), t: t}
	s.Env = environment()
	if arch == ARM64 {
		s.Timeout *= 5 // It is emulated.
	}
	s.Copy(arch.Built(t, "OpenCL.dll"), Programs+"/OpenCL.dll")
	s.Clear()
	return s
}

func (s *Scenario) own(arches ...Arch) {
	for _, arch := range arches {
		if !slices.Contains(s.owned, arch) {
			s.t.Cleanup(lock(s.t, string(arch)))
			s.owned = append(s.owned, arch)
			require.NoError(s.t, os.RemoveAll(machineFolder())) // A test that was killed leaves it.
		}
	}
}

// MachineFolder returns Program Files\OpenCL, and removes it when the test ends.
// Every architecture reads it, so the scenario takes the whole prefix: call it before Run.
func (s *Scenario) MachineFolder() string {
	s.t.Helper()
	require.Empty(s.t, s.owned, "MachineFolder comes before Run")
	s.own(Arches...)
	s.Arch.boot(s.t)
	s.t.Cleanup(func() { require.NoError(s.t, os.RemoveAll(machineFolder())) })
	return machineFolder()
}

// Run runs a program from beside OpenCL.dll, copying it there if need be. Line ends in its output become "\n".
func (s *Scenario) Run(program string, args ...string) harness.Result {
	s.t.Helper()
	program = s.prepare(program)
	var result harness.Result
	if needsParent(program) {
		result = s.runUnderParent(program, args...)
	} else {
		result = s.Exec(commandLine(append([]string{program}, args...)...)...)
	}
	result.Stdout, result.Stderr = strings.ReplaceAll(result.Stdout, "\r\n", "\n"), strings.ReplaceAll(result.Stderr, "\r\n", "\n")
	return result
}

// Start runs a program that never exits by itself in the background, and returns a function that kills it.
func (s *Scenario) Start(program string, args ...string) (kill func()) {
	s.t.Helper()
	_, kill = s.Scenario.Start(commandLine(append([]string{s.prepare(program)}, args...)...)...)
	return kill
}

// prepare readies the prefix and the registry, and returns the path to run a program from.
func (s *Scenario) prepare(program string) string {
	s.t.Helper()
	if !strings.HasPrefix(program, s.Root) {
		program = s.Copy(program, Programs+"/"+filepath.Base(program))
	}
	s.own(s.Arch)
	editor := s.Arch.boot(s.t)
	for _, change := range s.edits {
		editor.apply(s.t, change)
	}
	s.edits = nil
	return program
}

// SystemFolder holds the architecture's system libraries. Remove what you put there.
func (s *Scenario) SystemFolder() string {
	s.t.Helper()
	s.own(s.Arch)
	s.Arch.boot(s.t)
	return s.Arch.systemFolder()
}

// Driver writes a fake driver as drivers\NAME.dll, and does not register it.
func (s *Scenario) Driver(d harness.Driver) harness.Fake {
	s.t.Helper()
	return s.CC.Driver(s.t, s.Path(Drivers, cmp.Or(d.File, d.Name)+".dll"), d)
}

// AddDriver is Driver, and registers the library in the Vendors key, which Wine lists by name.
func (s *Scenario) AddDriver(d harness.Driver) harness.Fake {
	s.t.Helper()
	fake := s.Driver(d)
	s.Register(Path(fake.Path))
	return fake
}

// Layer writes a fake layer as drivers\NAME.dll, and does not register it.
func (s *Scenario) Layer(l harness.Layer) harness.Fake {
	s.t.Helper()
	return s.CC.Layer(s.t, s.Path(Drivers, l.Name+".dll"), l)
}

// AddLayer is Layer, and registers the library in the Layers key.
func (s *Scenario) AddLayer(l harness.Layer, priority uint32) harness.Fake {
	s.t.Helper()
	fake := s.Layer(l)
	s.Set(Layers, Path(fake.Path), DWORD(priority))
	return fake
}

// List runs tests/fake/list.c, which must succeed.
func (s *Scenario) List(args ...string) harness.Result {
	s.t.Helper()
	return s.Run(s.CC.Program(s.t, harness.FakeSource("list.c")), args...).OK()
}

// Platforms returns the names of the platforms that a program sees, in order.
func (s *Scenario) Platforms() []string {
	s.t.Helper()
	return s.List().Lines("platform ")
}

// Sweep calls every function on every platform, as harness.Scenario.Sweep does.
func (s *Scenario) Sweep(args ...string) harness.Sweep {
	s.t.Helper()
	sweep := harness.ParseSweep(s.Run(s.CC.Sweeper(s.t), args...).OK().Stdout)
	require.NotEmpty(s.t, sweep)
	for platform, outcomes := range sweep {
		require.Len(s.t, outcomes, len(s.CC.Swept()), platform)
	}
	return sweep
}
