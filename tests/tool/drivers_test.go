//go:build linux

package tool_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/tests/harness"
)

func standalone() harness.Driver {
	board := healthy("board")
	board.Standalone = true
	return board
}

func TestTheToolServesADriverWithoutICDAsProgramsDo(t *testing.T) {
	s := newScenario(t)
	assert.Contains(t, s.report("add", s.Driver(standalone()).Path).finding("not_alone").Message, "lacks cl_khr_icd")
	assert.Equal(t, []string{"board"}, s.report("list").platformNames())
	assert.Empty(t, s.report("doctor").faults())

	s.AddDriver(healthy("other"))
	assert.Equal(t, []string{"other"}, s.report("list").platformNames())
	report := s.report("doctor")
	assert.Empty(t, report.faults())
	assert.Equal(t, []string{"board device"}, s.apply(report.finding("not_alone")))
}

func TestTheToolBindsLazilyWhenProgramsDo(t *testing.T) {
	for variable, value := range map[string]string{"CLMUX_LAZY": "harmless", "CLMUX_PROBE": "1"} {
		t.Run(variable, func(t *testing.T) {
			s, driver := newScenario(t), harness.WithUndefinedSymbol("harmless", false)
			driver.Devices = healthy("harmless").Devices
			s.AddDriver(driver)
			s.assertTriedAndFixed(s.report("doctor").finding("undefined_symbol"), "harmless device")
			assert.Equal(t, "harmless", s.Env["CLMUX_LAZY"])
			delete(s.Env, "CLMUX_LAZY")
			s.Env[variable] = value
			assert.Equal(t, []string{"harmless"}, s.report("list").platformNames())
			assert.Contains(t, s.report("doctor").finding("bound_lazily").Message, "absent_symbol")
		})
	}
}

func TestTheToolFindsALibraryBesideItsFile(t *testing.T) {
	s := newScenario(t)
	path := harness.Native().Driver(t, s.Path(harness.SystemVendors, "libwheel.so"), healthy("wheel")).Path
	s.Register("wheel", "libwheel.so")
	assert.Equal(t, []string{"wheel"}, s.report("list").platformNames())
	assert.Empty(t, s.report("doctor").faults())
	assert.False(t, s.report("add", path).Changed, "it is registered already")
}
