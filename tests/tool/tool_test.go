//go:build linux

// Package tool_test runs the built clmux tool against drivers and files with real faults.
package tool_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/release"
	"clmux/tests/harness"
)

const (
	userFile   = harness.UserConfig + "/OpenCL/clmux.conf"
	systemFile = "etc/OpenCL/clmux.conf"
	// hangLimit is long enough for a healthy driver on a loaded machine.
	hangLimit = "3s"

	deviceAvailable         = 0x1027
	deviceCompilerAvailable = 0x1028
)

func toolPath() string { return filepath.Join(harness.BuildDir(), "clmux") }

// scenario adds the tool to a harness.Scenario.
type scenario struct {
	*harness.Scenario
	t *testing.T
}

func newScenario(t *testing.T) scenario {
	harness.Built(t, "clmux")
	return scenario{harness.New(t), t}
}

func (s scenario) clmux(args ...string) harness.Result {
	s.t.Helper()
	return s.Exec(append([]string{toolPath()}, args...)...)
}

// finding and report declare the JSON fields again, so that renaming one in the tool fails a test.
type finding struct {
	Severity, Code, Subject, Message, Fix, Command, Tried string
	Output                                                []string
}

type source struct{ Name, Origin, Library string }

type platform struct {
	Name        string
	Default     bool
	Driver      source
	Translated  []string
	Unavailable []struct{ Function, Why string }
	Devices     []struct {
		Index      int
		Name, Type string
		Hidden     bool
		Kernels    map[string]string
	}
}

type entry struct {
	source
	Title, Kind, Reason, Detail, Missing string
	Loaded, Fault                        bool
	LoadTime                             float64            `json:"load_ms"`
	Stages                               map[string]float64 `json:"stage_ms"`
	Signals, Output                      []string
	Platforms                            []platform
}

type use struct {
	Name, How, Library, Why, Loader, Hybrid string
	Chain, Imports, Unsatisfied             []string
	PassedOver                              []struct{ Path, Architecture string } `json:"passed_over"`
}

type report struct {
	About         struct{ Architecture string }
	FirstPlatform struct {
		Name, Why string
		Others    []string
	} `json:"first_platform"`
	OK, Changed                        bool
	File, Format, Architecture, Hybrid string
	Platforms                          []platform
	Drivers, Layers, Skipped           []entry
	Uses                               []use
	Findings                           []finding
	t                                  *testing.T
}

// decode also checks that the exit status agrees with the report, and that stderr is empty.
func decode(t *testing.T, result harness.Result) report {
	t.Helper()
	r := report{t: t}
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &r), "%s", result)
	require.Equal(t, map[bool]int{true: 0, false: 1}[r.OK], result.Code, "%s", result)
	require.Empty(t, result.Stderr)
	record(r.Findings)
	return r
}

func (s scenario) report(command string, args ...string) report {
	s.t.Helper()
	return decode(s.t, s.clmux(append([]string{command, "--json"}, args...)...))
}

// faults returns "SEVERITY CODE" for each finding but the notes.
func (r report) faults() []string {
	var faults []string
	for _, f := range r.Findings {
		if f.Severity != "note" {
			faults = append(faults, f.Severity+" "+f.Code)
		}
	}
	return faults
}

// finding returns the first with a code.
func (r report) finding(code string) finding {
	r.t.Helper()
	return r.findingOf("", code)
}

// findingOf returns the first with a code and a subject, where "" is any.
func (r report) findingOf(subject, code string) finding {
	r.t.Helper()
	for _, f := range r.Findings {
		if f.Code == code && (subject == "" || f.Subject == subject) {
			return f
		}
	}
	require.Failf(r.t, "no such finding", "%s in %+v", code, r.Findings)
	return finding{}
}

func (r report) platformNames() []string {
	var names []string
	for _, p := range r.Platforms {
		names = append(names, p.Name)
	}
	return names
}

func (s scenario) read(name string) string {
	s.t.Helper()
	content, err := os.ReadFile(s.Path(name))
	require.NoError(s.t, err)
	return string(content)
}

func (s scenario) link(target, name string) string {
	s.t.Helper()
	s.Mkdir(filepath.Dir(name))
	require.NoError(s.t, os.Symlink(target, s.Path(name)))
	return s.Path(name)
}

// deviceWithoutCompiler keeps the doctor from running kernels, which on a fake driver would give wrong results.
func deviceWithoutCompiler(name string) harness.Device {
	return harness.Device{Name: name, Info: map[uint32][]byte{deviceCompilerAvailable: harness.Uint(0)}}
}

func healthy(name string) harness.Driver {
	return harness.Driver{Name: name, Devices: []harness.Device{deviceWithoutCompiler(name + " device")}}
}

func faulty(name, stage string, action harness.Action) harness.Driver {
	driver := healthy(name)
	driver.At = map[string]harness.Action{stage: action}
	return driver
}

// addFaultWrapper registers testdata/fault_wrapper.c under the name of a fault, around a healthy fake driver.
func (s scenario) addFaultWrapper(fault string) string {
	return s.addFaultWrapperOver(fault, s.Driver(healthy("inner-"+fault)).Path)
}

func (s scenario) addFaultWrapperOver(fault, inner string) string {
	name := harness.Libraries + "/lib" + fault + ".so"
	path := s.Copy(harness.Native().Shared(s.t, "testdata/fault_wrapper.c"), name)
	s.link(inner, name+".inner")
	s.Register(fault, path)
	return path
}

// asNobody runs a copy of the tool as the user nobody if the test runs as root, and otherwise runs the tool itself.
func (s scenario) asNobody(args ...string) harness.Result {
	s.t.Helper()
	if os.Geteuid() != 0 {
		return s.clmux(args...)
	}
	require.NoError(s.t, os.Chmod(s.Root, 0o755))
	tool := s.Copy(toolPath(), "bin/clmux")
	return s.Exec(append([]string{harness.NeedTool(s.t, "setpriv"), "--reuid=65534", "--regid=65534", "--clear-groups", tool}, args...)...)
}

func TestVersion(t *testing.T) {
	assert.Equal(t, "clmux "+release.Version+"\n", newScenario(t).clmux("--version").Silent().Stdout)
}

func TestMisuseExitsWithTwo(t *testing.T) {
	s := newScenario(t)
	for _, args := range [][]string{
		{"lst"}, {"list", "extra"}, {"list", "--nope"}, {"doctor", "--timeout", "0"}, {"doctor", "--timeout", "soon"},
		{"check"}, {"check", "a", "b"}, {"run"}, {"run", "--devices", "type:fpga", "true"}, {"run", "--debug", "loud", "true"},
		{"add"}, {"add", ""}, {"disable"}, {"disable", "a,b"}, {"disable", "a\nprobe = 1"}, {"disable", "a #b"}, {"disable", "[a"},
		{"enable"}, {"completion", "csh"}, {"__child"}, {"cache", "empty"}, {"cache", "clear", "all"}, {"set", "cache_limit", "5"},
		{"list", "--devices", "type:fpga"}, {"list", "--debug", "loud"}, {"list", "--select", "[a"}, {"remove"}, {"remove", "a", "b"},
		{"describe", "2.0"}, {"describe", "1.1", "1.2"}, {"describe", "--select", "a", "1.2"}, {"run", "--as", "2.0", "true"},
		{"set"}, {"set", "probe"}, {"set", "prob", "1"}, {"set", "probe", "maybe"}, {"set", "select", "a", "b"}, {"set", "devices", "!rank:auto"},
		{"set", "log", "a\nprobe = 1"}, {"set", "log", "caf\xe9"}, {"set", "log", `/a"'” #b`}, {"unset"}, {"unset", "prob"}, {"unset", "probe", "1"},
		{"set", "--program", "", "probe=1"}, {"set", "--program", "a]\n[b", "probe=1"}, {"set", "--program", "a #b", "probe=1"}, {"unset", "--program", "[a", "probe"},
	} {
		result := s.clmux(args...)
		assert.Equal(t, 2, result.Code, "%q", args)
		assert.Empty(t, result.Stdout, "%q", args)
		assert.True(t, strings.HasPrefix(result.Stderr, "clmux: "), "%q: %s", args, result.Stderr)
	}
}

func TestControlCharactersAreEscaped(t *testing.T) {
	s := newScenario(t)
	const controls = "a\x1b[2J\u009b\u202e\x7f\nb"
	driver := healthy(controls)
	driver.File = "x"
	s.Register("x\x1b[31m", s.Driver(driver).Path)
	s.Register("y\x07", "/absent")
	s.Write(userFile, "\x1b[0m = 1\n")
	for _, args := range [][]string{{"list"}, {"doctor"}, {"list", "--json"}, {"doctor", "--json"}, {"disable", "z"}, {"check", controls}, {"run", controls}} {
		result := s.clmux(args...)
		assert.NotRegexp(t, "[\x00-\x09\x0b-\x1f\x7f\u009b\u202e]", result.Stdout+result.Stderr, "%q", args)
	}
	assert.Contains(t, s.clmux("list").Stdout, `a\x1b[2J\u009b\u202e\x7f\nb`)
	assert.Equal(t, []string{controls}, s.report("list").platformNames())
}

func TestColourAndProgressOnlyOnATerminal(t *testing.T) {
	s := newScenario(t)
	s.AddDriver(faulty("slow", harness.AtLoad, harness.Hang))
	s.Env["TERM"], s.Env["TOOL"] = "xterm", toolPath()
	onTerminal := func() string {
		return s.Exec(harness.NeedTool(t, "script"), "-qc", `"$TOOL" list --timeout `+hangLimit, "/dev/null").Stdout
	}
	output := onTerminal()
	assert.Contains(t, output, "Loading drivers")
	assert.Contains(t, output, "\r\x1b[K\x1b[1;31mPrograms will find no OpenCL platform.")

	s.Env["CLMUX_DISABLE"], s.Env["NO_COLOR"] = "slow", "1"
	assert.NotRegexp(t, "\x1b\\[[0-9;]*m", onTerminal())
}

func TestCompletionOffersDriverNames(t *testing.T) {
	s := newScenario(t)
	s.AddDriver(healthy("on"))
	s.AddDriver(healthy("off"))
	s.Write(userFile, "disable = off\n")
	assert.Equal(t, "on\n:4\n", s.clmux("__complete", "disable", "").Stdout)
	assert.Equal(t, "off\n:4\n", s.clmux("__complete", "enable", "").Stdout)
	assert.Contains(t, s.clmux("__complete", "run", "--select", "off,").Stdout, "off,on\n")
	assert.Contains(t, s.clmux("__complete", "list", "--disable", "").Stdout, "on\n")
	assert.Contains(t, s.clmux("__complete", "set", "select", "").Stdout, "on\n")
	assert.Equal(t, "off.icd\non.icd\n:4\n", s.clmux("__complete", "remove", "--system", "").Stdout)
}
