package discovery_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

func listProgram(t *testing.T, more ...string) string {
	return harness.Program(t, append([]string{harness.FakeSource("list.c")}, more...)...)
}

// registerByName registers a broken library without its path, so that only dlopen can tell what is wrong with it.
func registerByName(t *testing.T, s *harness.Scenario, fault harness.Fault) (name string) {
	name = strings.ReplaceAll(fault.Name, " ", "-")
	if path := s.Broken(fault); fault.Reason != "missing library" {
		require.NoError(t, os.Rename(path, s.Path(harness.Libraries, "lib"+name+".so")))
	}
	s.Register(name, "lib"+name+".so")
	return name
}

// faultsOfDlopen returns the faults that dlopen reports. It leaves out the library that crashes dlopen and the one
// that loads.
func faultsOfDlopen() (faults []harness.Fault) {
	for _, fault := range harness.Faults {
		// musl does not look at a library's architecture.
		if fault.Name != "cut in its segments" && fault.Name != "unrelated" && (!harness.OnMusl() || fault.Reason != "wrong architecture") {
			faults = append(faults, fault)
		}
	}
	return faults
}

func TestTheSameDriversLoadWhateverTheSystemsMessagesSay(t *testing.T) {
	for name, flags := range map[string]func(*harness.Scenario) []string{
		"in English":          func(*harness.Scenario) []string { return nil },
		"in another language": func(s *harness.Scenario) []string { return []string{s.Localise()} },
		"in unknown words":    func(*harness.Scenario) []string { return []string{"testdata/other_wording.c", "-rdynamic"} },
	} {
		t.Run(name, func(t *testing.T) {
			s := harness.New(t)
			want := []string{"lazy"}
			for _, fault := range faultsOfDlopen() {
				name := registerByName(t, s, fault)
				harness.Native().Driver(t, s.Path(harness.SystemVendors, "lib"+name+".so"), driver{Name: name})
				want = append(want, name)
			}
			s.AddDriver(harness.WithUndefinedSymbol("lazy", false))
			s.AddDriver(harness.WithUndefinedSymbol("strict", false))
			harness.Native().Layer(t, s.Path(harness.SystemLayers, "libtrace.so"), harness.Layer{Name: "trace"})
			s.Write(harness.SystemLayers+"/trace.lay", "libtrace.so")
			s.Env["CLMUX_LAZY"], s.Env["CLMUX_DEBUG"] = "lazy", "drivers"

			result := s.Run(listProgram(t, flags(s)...)).OK()

			assert.ElementsMatch(t, want, result.Lines("platform "))
			assert.Contains(t, result.Lines("layer trace "), "clGetPlatformIDs")
			assert.Contains(t, result.Stderr, "lazy.icd: bound lazily")
			assert.Equal(t, name == "in unknown words", result.Decision("strict.icd").Detail == "error 42")
		})
	}
}

// The program itself checks at exit that it still has its locale.
func TestReasonsAreTheSameInEveryLanguage(t *testing.T) {
	s := harness.New(t)
	for _, fault := range faultsOfDlopen() {
		registerByName(t, s, fault)
	}
	inEnglish := explain(s)
	for name, reason := range map[string]string{
		"absent": "missing library", "absent-dependency": "missing dependency", "undefined-symbol": "undefined symbol", "text": "not a library",
	} {
		assert.Equal(t, reason, inEnglish.Decision("/"+name+".icd").Reason)
	}
	s.AddDriver(driver{Name: "z", Flags: []string{"testdata/says_enoent.c"}})
	s.Env["CLMUX_DEBUG"] = "drivers"
	translated := s.Localise()
	for _, scope := range []string{"-DWHOLE_PROCESS", "-DTHREAD_ONLY"} {
		result := s.Run(listProgram(t, translated, scope)).OK()
		assert.Equal(t, inEnglish.Decisions(), result.Decisions()[:len(faultsOfDlopen())], scope)
		assert.Len(t, result.Lines("constructor says xx "), 1, scope)
	}
}
