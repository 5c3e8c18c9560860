package settings

import (
	"cmp"
	"embed"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/internal/textfile"
	"clmux/internal/textfile/textfiletest"
	"clmux/registry/registration"
)

// testdata is embedded because the tests also run under Wine, in another folder.
//
//go:embed testdata
var testdata embed.FS

// environment has the given system and user files, and variables.
func environment(t *testing.T, program, system, user string, variables map[string]string) Environment {
	env := Environment{
		LookupEnv:    func(name string) (string, bool) { value, set := variables[name]; return value, set },
		ProgramNames: func() []string { return []string{program} },
	}
	for _, content := range []string{system, user} {
		env.Folders = append(env.Folders, textfiletest.WriteTemp(t, "clmux.conf", content))
	}
	return env
}

func TestFormat1IsReadInFull(t *testing.T) {
	content, err := testdata.ReadFile("testdata/clmux-1.conf")
	require.NoError(t, err)
	for form, saved := range textfiletest.ASCIIForms(string(content)) {
		t.Run(form, func(t *testing.T) {
			s := Load(environment(t, "clinfo", "", string(saved), nil))
			assert.Empty(t, s.Problems)
			assert.Equal(t, []Pattern{"mesa", "*on12*"}, s.Disable)
			assert.Equal(t, []Pattern{"nvidia", "pocl"}, s.Select)
			assert.True(t, s.Devices.Admits(Device{Index: 2, Type: cl.DeviceTypeGPU, Name: "An rtx", Extensions: []string{"cl_khr_fp64"}}))
			assert.Len(t, s.Devices, 4)
			assert.True(t, s.Probe)
			assert.Equal(t, 2*time.Second, s.ProbeTimeout)
			assert.False(t, s.Translate)
			assert.Equal(t, diag.Drivers|diag.Errors, s.Debug)
			assert.Equal(t, "/var/log/opencl.log", s.Log)
			assert.True(t, strings.HasSuffix(s.Sources["select"].Origin, "clmux.conf:3"), s.Sources["select"].Origin)

			s = Load(environment(t, "blender", "", string(saved), nil))
			assert.Empty(t, s.Disable)
			assert.Equal(t, []Pattern{"amdocl64"}, s.Select)
		})
	}
}

func TestPrecedence(t *testing.T) {
	for want, sources := range map[Pattern]struct {
		system, user string
		env          map[string]string
	}{
		"system":         {system: "select=system\n[other]\nselect=other"},
		"system-section": {system: "[app]\nselect=system-section\n[*]\nselect=system"},
		"user":           {system: "[app]\nselect=system-section", user: "select=user"},
		"variable":       {user: "[app]\nselect=user", env: map[string]string{"CLMUX_SELECT": "variable"}},
		"beneath-a-typo": {system: "select=beneath-a-typo", user: "select=[", env: map[string]string{"CLMUX_SELECT": "a["}},
	} {
		assert.Equal(t, []Pattern{want}, Load(environment(t, "app", sources.system, sources.user, sources.env)).Select)
	}
	assert.Empty(t, Load(environment(t, "app", "select=a", "", map[string]string{"CLMUX_SELECT": ""})).Select)
}

func TestABadLineDoesNotAffectTheOthers(t *testing.T) {
	for line, reason := range map[string]string{
		"select":                 "expected key = value",
		"colour = red":           `unknown setting "colour"`,
		"probe = perhaps":        "neither 1 nor 0",
		"probe_timeout = 10":     "not a duration",
		"probe_timeout = -1s":    "not a duration",
		"debug = verbose":        `unknown topic "verbose"`,
		"disable = [a":           "not a valid glob",
		"devices = gpu":          "a term is type:",
		"devices = type:fpga":    "the types are",
		"devices = index:-1":     "an index is",
		"devices = type:gpu|":    "a term is type:",
		"[app\ndisable = broken": "expected a section",
	} {
		s := Load(environment(t, "app", "", "translate = 0\n"+line+"\n[*]\nlog = after", nil))
		require.Len(t, s.Problems, 1, line)
		assert.Equal(t, "clmux.conf:2", filepath.Base(s.Problems[0].Origin))
		assert.Contains(t, s.Problems[0].Reason, reason)
		assert.False(t, s.Translate)
		assert.Empty(t, s.Disable)
		assert.Equal(t, "after", s.Log)
	}
}

func TestAnOversizedFileIsRefused(t *testing.T) {
	s := Load(environment(t, "app", "probe = 1", "translate = 0"+strings.Repeat("\n", textfile.MaxSize), nil))
	require.Len(t, s.Problems, 1)
	assert.Contains(t, s.Problems[0].Reason, "over 64 KiB")
	assert.True(t, s.Translate)
	assert.True(t, s.Probe)
}

func FuzzParse(f *testing.F) {
	content, err := testdata.ReadFile("testdata/clmux-1.conf")
	require.NoError(f, err)
	for _, saved := range textfiletest.ASCIIForms(string(content)) {
		f.Add(saved)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		for _, line := range Parse(content) {
			assert.Equal(t, line.Kind == BadLine, line.Err != nil)
			if line.Kind == SettingLine {
				var s Settings
				require.NoError(t, s.set(line.Key, line.Value))
				s.Devices.Admits(Device{Name: line.Value, Extensions: []string{line.Key}})
			}
		}
	})
}

func TestPatternsMatchAnEntrysNames(t *testing.T) {
	entry := registration.Entry{File: "Mesa.icd", Library: "/opt/cl/libMesaOpenCL.so.1"}
	for pattern, want := range map[Pattern]bool{
		"mesa": true, "MESA.ICD": true, "libmesaopencl.so.1": true, "mesaopencl": true, "*open?l*": true, "/opt/*": true,
		"mes": false, "*opt*": false, "/usr/*": false,
	} {
		assert.Equal(t, want, pattern.MatchesEntry(entry), pattern)
	}
	assert.True(t, Pattern("*on12").MatchesEntry(registration.Entry{Library: "OpenCLOn12.dll"}))
}

func TestTraceLimits(t *testing.T) {
	for value, want := range map[string]int64{"": 1 << 30, "1M": 1 << 20, "200 MiB": 200 << 20, "4gb": 4 << 30, "5": 0, "0M": 0, "-1G": 0, "1.5G": 0, "99999999999G": 0} {
		loaded := Load(Environment{LookupEnv: func(name string) (string, bool) { return value, name == "CLMUX_TRACE_LIMIT" }})
		assert.Equal(t, want == 0, len(loaded.Problems) == 1, value)
		assert.Equal(t, cmp.Or(want, DefaultTraceLimit), loaded.TraceLimit, value)
	}
}

func TestAPrivilegedProcessTakesNoTraceFolderFromAVariable(t *testing.T) {
	for privileged, want := range map[bool]string{false: "folder", true: ""} {
		lookUp := func(name string) (string, bool) { return "folder", name == "CLMUX_TRACE" }
		assert.Equal(t, want, Load(Environment{LookupEnv: lookUp, Privileged: privileged}).Trace)
	}
}

func TestTheDeviceToImitateIsReadWhole(t *testing.T) {
	for written, want := range map[string]string{`C:\new\a.json#2 # why`: `C:\new\a.json#2`, `"a.json#b #2"`: "a.json#b #2", "1.2": "1.2", "off": ""} {
		assert.Equal(t, want, Load(environment(t, "app", "", "as = "+written, nil)).As)
	}
	env := environment(t, "app", "as = 1.1", "", map[string]string{"CLMUX_AS": "/a.json"})
	assert.Equal(t, "/a.json", Load(env).As)
	env.Privileged = true
	assert.Equal(t, "1.1", Load(env).As)
}

func TestAPrivilegedProcessTakesTheToolOnlyFromAFile(t *testing.T) {
	folder, err := filepath.Abs(".")
	require.NoError(t, err)
	fromFile, fromVariable := filepath.Join(folder, "a"), filepath.Join(folder, "b")
	env := environment(t, "app", "tool = "+fromFile, "", map[string]string{"CLMUX_TOOL": fromVariable})
	assert.Equal(t, fromVariable, Load(env).Tool)
	env.Privileged = true
	assert.Equal(t, fromFile, Load(env).Tool)
}

func TestTheCacheIsOffUnlessAskedFor(t *testing.T) {
	s := Load(environment(t, "app", "", "", nil))
	assert.False(t, s.Cache)
	assert.EqualValues(t, 512<<20, s.CacheLimit)
	s = Load(environment(t, "app", "cache_limit = 2G", "cache = on", nil))
	assert.True(t, s.Cache)
	assert.Equal(t, int64(2<<30), s.CacheLimit)
	assert.EqualValues(t, 512<<20, Load(environment(t, "app", "cache_limit = 2G", "cache_limit =", nil)).CacheLimit)
}

func TestBuildOptionsAreReadWhole(t *testing.T) {
	for written, want := range map[string]string{
		`-DPAIR=1,2 -DA=b=c  # why`: `-DPAIR=1,2 -DA=b=c`,
		`-DNAME="a #1" -DB=#b # "c`: `-DNAME="a #1" -DB=#b`,
		`"-w -g" # why`:             `-w -g`,
		`"-DA=a b" "-DB=b #1"`:      `"-DA=a b" "-DB=b #1"`,
		`# none`:                    ``,
	} {
		assert.Equal(t, want, Load(environment(t, "app", "", "build_options = "+written, nil)).BuildOptions)
		assert.Equal(t, written, Load(environment(t, "app", "", "", map[string]string{"CLMUX_BUILD_OPTIONS": written})).BuildOptions)
	}
}

func TestAPrivilegedProcessHasNoCacheAndOnlyTheFilesBuildOptions(t *testing.T) {
	env := environment(t, "app", "cache = 1\nbuild_options = -w", "", map[string]string{"CLMUX_CACHE": "1", "CLMUX_BUILD_OPTIONS": "-I/tmp"})
	env.Privileged = true
	s := Load(env)
	assert.False(t, s.Cache)
	assert.Equal(t, "-w", s.BuildOptions)
	require.Len(t, s.Problems, 1)
	assert.Equal(t, "CLMUX_BUILD_OPTIONS", s.Problems[0].Origin)
}
