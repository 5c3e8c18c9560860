//go:build linux

package tool_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/tests/harness"
)

// A driver, or a library of the program, may set the locale of the process in which drivers are tried.
func TestTheDoctorFindsTheSameInEveryLanguage(t *testing.T) {
	s := newScenario(t)
	s.Register("absent", "libabsent.so")
	s.Register("needy", s.Broken(harness.Faults[1]))
	s.Write("lib/libshort.so", "Short.\n")
	s.Register("short", "libshort.so")
	reasons := func(r report) (all []string) {
		for _, driver := range r.Drivers {
			all = append(all, driver.Reason+" "+driver.Missing)
		}
		return all
	}
	inEnglish := s.report("doctor")
	assert.Equal(t, []string{"missing library libabsent.so", "missing dependency libabsent.so.7", "truncated "}, reasons(inEnglish))

	s.Env["LD_PRELOAD"] = harness.Native().Shared(t, s.Localise())
	translated := s.report("doctor")
	assert.Equal(t, reasons(inEnglish), reasons(translated))
	assert.Equal(t, inEnglish.Findings, translated.Findings)
}

func TestProbeDoesNotJudgeADriverByWhatItPrints(t *testing.T) {
	s := probing(t)
	s.AddDriver(harness.Driver{Name: "quitter", Flags: []string{"testdata/linker_message.c"}})
	plugin := harness.WithUndefinedSymbol("plugin", true)
	plugin.Flags = append(plugin.Flags, "testdata/linker_message.c", "-DSILENT")
	s.AddDriver(plugin)
	program := harness.Program(t, harness.FakeSource("list.c"), harness.FakeSource("broken.c"), "-Dunrelated_function=absent_symbol", "-rdynamic")
	assert.ElementsMatch(t, []string{"good", "plugin"}, s.Run(program).Silent().Lines("platform "))
}
