//go:build linux

package tool_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

// This file checks that every finding is provoked by some test, and that every kind of suggested command is run by one.

var (
	// seen holds "SEVERITY CODE" for each finding that a test has got.
	seen sync.Map
	// These hold the codes of the findings that tests have got, of those that came with a command, and of those whose command was run.
	provoked, offered, applied sync.Map
)

func record(findings []finding) {
	for _, f := range findings {
		seen.Store(f.Severity+" "+f.Code, true)
		if provoked.Store(f.Code, true); f.Command != "" {
			offered.Store(f.Code, true)
		}
	}
}

func keysOf(set *sync.Map) (keys []string) {
	for key := range set.Range {
		keys = append(keys, key.(string))
	}
	return keys
}

// TestMain compares the findings that the tests got with docs/zfindings.md. It requires all of them
// only of a whole run as root in CI, since any other run skips tests.
func TestMain(m *testing.M) {
	// Many tests only wait, for a driver that hangs or for Wine's lock, so one test for each core would leave cores idle.
	// A -parallel on the command line still wins, because Run parses the flags after this.
	const waitingTests = 4
	_ = flag.Set("test.parallel", strconv.Itoa(runtime.GOMAXPROCS(0)+waitingTests)) // The flag exists, and the value is valid.
	status := m.Run()
	isWhole := os.Getenv("CI") == "true" && os.Geteuid() == 0 && !testing.Short() &&
		flag.Lookup("test.run").Value.String()+flag.Lookup("test.skip").Value.String()+flag.Lookup("test.list").Value.String() == ""
	complain := func(what string, items, except []string) {
		if items = slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(except, item) }); len(items) > 0 {
			fmt.Printf("FAIL: %s %q\n", what, slices.Compact(slices.Sorted(slices.Values(items))))
			status = 1
		}
	}
	codes, withSeverities := documentedFindings()
	complain("docs/zfindings.md lacks", keysOf(&seen), withSeverities)
	if isWhole && status == 0 {
		// Wine has no devices that await a reboot, so the doctor's own package tests that one.
		complain("no test provokes", codes, append(keysOf(&provoked), "awaits_a_reboot"))
		complain("no test applies the command of", keysOf(&offered), keysOf(&applied))
	}
	os.Exit(status)
}

// documentedFindings returns the codes in the generated page, and "SEVERITY CODE" for each severity that a code may have.
// It reads the page because Go does not let this package import the tool's internal table.
func documentedFindings() (codes, withSeverities []string) {
	page, _ := os.ReadFile(filepath.Join(harness.Root(), "docs", "zfindings.md")) // Without it, every finding is reported as lacking.
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\| ([a-z ]+) \\|").FindAllStringSubmatch(string(page), -1) {
		codes = append(codes, row[1])
		for severity := range strings.SplitSeq(row[2], " or ") {
			withSeverities = append(withSeverities, severity+" "+row[1])
		}
	}
	return codes, withSeverities
}

// paste runs a suggested command as a user would. Its changes to the environment stay in the scenario.
func (s scenario) paste(command string) harness.Result {
	s.t.Helper()
	require.NotEmpty(s.t, command)
	shell := "sh"
	if strings.Contains(command, "$'") { // Debian's sh lacks these quotes.
		shell = harness.NeedTool(s.t, "bash")
	}
	// The test owns the scenario's files, so sudo is replaced by a function that just runs the command.
	result := s.Exec(shell, "-c", `sudo() { "$@"; }; trap 'env -0 >"$0"' EXIT; `+command, s.Path("variables"))
	clear(s.Env)
	for variable := range strings.SplitSeq(strings.TrimSuffix(s.read("variables"), "\x00"), "\x00") {
		name, value, _ := strings.Cut(variable, "=")
		s.Env[name] = value
	}
	return result
}

func listProgram(t *testing.T, flags ...string) string {
	return harness.Program(t, append([]string{harness.FakeSource("list.c")}, flags...)...)
}

// forProgram returns the scenario in which a program runs. Other loaders ignore CLMUX_SYSROOT, so they get OCL_ICD_VENDORS.
func (s scenario) forProgram() scenario {
	copied := *s.Scenario
	if copied.Env = maps.Clone(s.Env); s.Env["CLMUX_TEST_LIBRARY"] != harness.LibraryPath(s.t) && s.Env["OCL_ICD_VENDORS"] == "" {
		copied.Env["OCL_ICD_VENDORS"] = s.Mkdir(harness.SystemVendors)
	}
	return scenario{&copied, s.t}
}

// devices returns the names of the devices that a C program gets, and none if it fails.
func (s scenario) devices() []string {
	s.t.Helper()
	return s.devicesOf(listProgram(s.t))
}

func (s scenario) devicesOf(program string) []string {
	s.t.Helper()
	const wrongLoader = 99
	result := s.forProgram().Run(program, "devices")
	if require.NotEqual(s.t, wrongLoader, result.Code, "%s", result); result.Code != 0 {
		return nil
	}
	return result.Lines("device ")
}

// apply pastes a finding's command, and returns the devices that a C program then gets.
func (s scenario) apply(f finding) []string {
	s.t.Helper()
	return s.applyFor(f, listProgram(s.t))
}

// applyFor is apply for a given program. If the command itself starts the program, the devices are those of that run.
func (s scenario) applyFor(f finding, program string) []string {
	s.t.Helper()
	applied.Store(f.Code, true)
	command := strings.Replace(f.Command, " PROGRAM", " "+program, 1)
	if !strings.HasSuffix(command, " "+program) {
		s.paste(command).OK()
		return s.devicesOf(program)
	}
	if strings.Contains(command, "clmux run ") {
		defer func(loader string) { s.Env["CLMUX_TEST_LIBRARY"] = loader }(s.Env["CLMUX_TEST_LIBRARY"])
		s.Env["CLMUX_TEST_LIBRARY"] = harness.LibraryPath(s.t)
	}
	return s.paste(command + " devices").OK().Lines("device ")
}

// assertFixed applies a fix, and checks that a program then gets these devices and that the doctor finds no fault.
func (s scenario) assertFixed(f finding, devices ...string) {
	s.t.Helper()
	assert.Equal(s.t, devices, s.apply(f), f.Command)
	assert.Empty(s.t, s.report("doctor").faults(), f.Command)
}

// assertTriedAndFixed is assertFixed for a fix that the doctor must have tried itself.
func (s scenario) assertTriedAndFixed(f finding, devices ...string) {
	s.t.Helper()
	assert.Contains(s.t, f.Tried, "That worked", "%+v", f)
	s.assertFixed(f, devices...)
}
