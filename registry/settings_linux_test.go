package registry

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/cl"
	"clmux/internal/diag"
)

// processWith has the given system and user files, and variables.
func processWith(t *testing.T, program, system, user string, env map[string]string) Process {
	root := t.TempDir()
	all := map[string]string{"CLMUX_SYSROOT": root, "XDG_CONFIG_HOME": root + "/user"}
	for name, value := range env {
		all[name] = value
	}
	p := Process{
		LookupEnv: func(name string) (string, bool) { value, set := all[name]; return value, set },
		Names:     func() []string { return []string{program} },
	}
	for folder, content := range map[string]string{p.SystemFolder(): system, p.UserFolder(): user} {
		require.NoError(t, os.MkdirAll(folder, 0o755))
		require.NoError(t, os.WriteFile(SettingsFile(folder), []byte(content), 0o644))
	}
	return p
}

func TestFormat1OpensWhole(t *testing.T) {
	content, err := os.ReadFile("testdata/clmux-1.conf")
	require.NoError(t, err)
	for form, saved := range savedForms(string(content)) {
		t.Run(form, func(t *testing.T) {
			s := LoadSettings(processWith(t, "clinfo", "", string(saved), nil))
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

			s = LoadSettings(processWith(t, "blender", "", string(saved), nil))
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
		assert.Equal(t, []Pattern{want}, LoadSettings(processWith(t, "app", sources.system, sources.user, sources.env)).Select)
	}
	assert.Empty(t, LoadSettings(processWith(t, "app", "select=a", "", map[string]string{"CLMUX_SELECT": ""})).Select)
}

func TestABadLineCostsOnlyItself(t *testing.T) {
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
		s := LoadSettings(processWith(t, "app", "", "translate = 0\n"+line+"\n[*]\nlog = after", nil))
		require.Len(t, s.Problems, 1, line)
		assert.Equal(t, "clmux.conf:2", filepath.Base(s.Problems[0].Origin))
		assert.Contains(t, s.Problems[0].Reason, reason)
		assert.False(t, s.Translate)
		assert.Empty(t, s.Disable)
		assert.Equal(t, "after", s.Log)
	}
}

func TestAnOversizedFileIsRefused(t *testing.T) {
	s := LoadSettings(processWith(t, "app", "probe = 1", "translate = 0"+strings.Repeat("\n", MaxFileSize), nil))
	require.Len(t, s.Problems, 1)
	assert.Contains(t, s.Problems[0].Reason, "over 64 KiB")
	assert.True(t, s.Translate)
	assert.True(t, s.Probe)
}

func FuzzParseSettings(f *testing.F) {
	content, err := os.ReadFile("testdata/clmux-1.conf")
	require.NoError(f, err)
	for _, saved := range savedForms(string(content)) {
		f.Add(saved)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		for _, line := range ParseSettings(content) {
			assert.Equal(t, line.Kind == BadLine, line.Err != nil)
			if line.Kind == SettingLine {
				var s Settings
				require.NoError(t, s.set(line.Key, line.Value))
				s.Devices.Admits(Device{Name: line.Value, Extensions: []string{line.Key}})
			}
		}
	})
}

func TestAFileEndingMayBeInCapitals(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(folder+"/VENDOR.ICD", []byte("lib.so"), 0o644))
	entries := Drivers(processWith(t, "app", "", "", map[string]string{"OCL_ICD_VENDORS": folder}))
	assert.Equal(t, []Entry{{Origin: folder + "/VENDOR.ICD", File: "VENDOR.ICD", Library: "lib.so"}}, entries)
}
