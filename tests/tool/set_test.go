//go:build linux

package tool_test

import (
	"encoding/binary"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/textfile/textfiletest"
	"clmux/registry/settings"
)

// settingsInForce returns the values that the library's own code reads, by key.
func (s scenario) settingsInForce() map[string]string {
	s.t.Helper()
	var listing struct{ Settings []struct{ Key, Value string } }
	require.NoError(s.t, json.Unmarshal([]byte(s.clmux("list", "--json").Stdout), &listing))
	values := map[string]string{}
	for _, setting := range listing.Settings {
		values[setting.Key] = setting.Value
	}
	return values
}

func TestEverySettingCanBeSetAndUnset(t *testing.T) {
	s := withDrivers(t, "a", "b")
	values := map[string]string{
		"disable": "b", "select": "a, *", "devices": "!type:cpu", "probe": "on", "probe_timeout": "1m", "translate": "0", "debug": "errors",
		"log": s.Path("log"), "lazy": "a", "log_buffered": "1", "trace": "off", "trace_limit": "2G", "detect": "no", "quarantine": "0",
		"cache": "1", "cache_limit": "2G", "build_options": "-cl-std=CL1.2 -w", "as": "1.2", "sync": "1", "tool": s.Path("clmux"),
	}
	for _, key := range settings.Keys {
		require.Contains(t, values, key)
		assert.True(t, s.report("set", key, values[key]).Changed, key)
		assert.False(t, s.report("set", settings.Variable(key)+"="+values[key]).Changed, key)
		assert.Contains(t, s.clmux("__complete", "unset", "").Stdout, key+"\n")
	}
	assert.Equal(t, values, s.settingsInForce())
	for _, key := range settings.Keys {
		assert.True(t, s.report("unset", key).Changed, key)
		assert.False(t, s.report("unset", key).Changed, key)
	}
	assert.Empty(t, s.read(userFile))
}

func TestSetAndUnsetKeepTheRestOfTheFile(t *testing.T) {
	for name, c := range map[string]struct{ program, before, set, unset string }{
		"a comment":          {"*", " Probe  = 0  # why\n", " Probe  = 1  # why\n", "# why\n"},
		"an invalid value":   {"*", "CLMUX_PROBE = maybe\n", "CLMUX_PROBE = 1\n", ""},
		"repeated lines":     {"*", "probe = 1\n[app]\nprobe = 0\n[*]\nprobe = 0\n", "probe = 1\n[app]\nprobe = 0\n[*]\nprobe = 1\n", "[app]\nprobe = 0\n[*]\n"},
		"before a section":   {"*", "# it\n[app]\ndebug = 0\n", "probe = 1\n# it\n[app]\ndebug = 0\n", "# it\n[app]\ndebug = 0\n"},
		"an empty file":      {"app", "", "[app]\nprobe = 1\n", ""},
		"a new section":      {"/opt/app", "\uFEFFdebug = 0\r\n", "\uFEFFdebug = 0\r\n\r\n[app]\r\nprobe = 1\r\n", "\uFEFFdebug = 0\r\n"},
		"no last newline":    {"app*", "[app]", "[app]\n\n[app*]\nprobe = 1\n", "[app]\n"},
		"an old section":     {"app", "[APP]\ndebug = 0\n\n# it\n[b]\n", "[APP]\ndebug = 0\nprobe = 1\n\n# it\n[b]\n", "[APP]\ndebug = 0\n\n# it\n[b]\n"},
		"repeated sections":  {"app", "[app]\nprobe = 0\n\n[b]\n[app] # why\nprobe = 0\n", "[app]\nprobe = 0\n\n[b]\n[app] # why\nprobe = 1\n", "[b]\n[app] # why\n"},
		"another's line too": {"app", "[app]\nprobe = 0\n[b]\nprobe = 0\n", "[app]\nprobe = 1\n[b]\nprobe = 0\n", "[b]\nprobe = 0\n"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			s.Write(userFile, c.before)
			s.clmux("set", "--program", c.program, "probe", "1").Silent()
			assert.Equal(t, c.set, s.read(userFile))
			s.clmux("unset", "--program", c.program, "probe").Silent()
			assert.Equal(t, c.unset, s.read(userFile))
		})
	}
}

func TestSetConvertsAUTF16File(t *testing.T) {
	s := newScenario(t)
	s.Write(userFile, string(textfiletest.UTF16(binary.LittleEndian, "\uFEFF# café\r\n")))
	s.report("set", "probe", "1").finding("converted")
	assert.Equal(t, "\uFEFF# café\r\nprobe = 1\r\n", s.read(userFile))
}

func TestSetValuesReadBackExactly(t *testing.T) {
	s := newScenario(t)
	for _, c := range [][3]string{
		{"log", "my #1.log", s.Path("my #1.log")}, {"log", `/a" #b`, `/a" #b`}, {"log", "off", "off"}, {"trace", "./off", s.Path("off")},
		{"devices", `name:"a, #1"|Bob's, type:gpu`, `name:"a, #1"|Bob's, type:gpu`}, {"devices", `"type:gpu"`, `"type:gpu"`},
		{"devices", "version:>=2.0", "version:>=2.0"}, {"devices", "", ""},
	} {
		s.clmux("set", c[0]+"="+c[1]).Silent()
		assert.Equal(t, c[2], s.settingsInForce()[c[0]])
	}
}

func TestBuildOptionsArriveWhole(t *testing.T) {
	s := newScenario(t)
	for _, options := range []string{
		"-cl-std=CL1.2", `-DPAIR=1,2 -D NAME="a #1" -I "my folder"`, `"-DA=a b"`, `-DA='#' -DB="b" #c`, `"-DA=1" '-DB=2'`, `-DQUOTE='"' -w`,
	} {
		s.Write(userFile, "build-options = -DOLD=\"a #1\"  # why\n")
		s.clmux("set", "build_options", options, "--json").Silent()
		assert.Equal(t, options, s.settingsInForce()["build_options"])
		s.clmux("unset", "build_options").Silent()
		assert.Equal(t, "# why\n", s.read(userFile))
		assert.Equal(t, options+" -g\ntrue\n", s.clmux("run", "--build-options", options, "--build-options=-g", "--cache",
			"printenv", "CLMUX_BUILD_OPTIONS", "CLMUX_CACHE").Silent().Stdout)
	}
	assert.Equal(t, "-w\nfalse\n", s.clmux("trace", "--build-options", "-w", "--cache=false", "printenv", "CLMUX_BUILD_OPTIONS", "CLMUX_CACHE").OK().Stdout)
	assert.Contains(t, s.clmux("list", "--cache").Stderr, "unknown flag")
}

func TestSetForOneProgram(t *testing.T) {
	s := withDrivers(t, "a", "b")
	special := s.Copy(listProgram(t), "special")
	assert.Equal(t, s.Path(systemFile), s.report("set", "--system", "--program", special, "select", "b").File)
	assert.Equal(t, []string{"b device"}, s.devicesOf(special))
	assert.Equal(t, []string{"a device", "b device"}, s.devices())

	inherited := s.report("unset", "--program", "special", "select").finding("inherited")
	assert.Equal(t, s.Path(systemFile)+":2", inherited.Subject)
	assert.Equal(t, []string{"a device", "b device"}, s.applyFor(inherited, special))
	assert.Equal(t, "[special]\nselect =\n", s.read(userFile))
}

func TestSetAndUnsetSayWhatOverridesThem(t *testing.T) {
	s := newScenario(t)
	s.Write(systemFile, "[game]\nprobe = 0\n")
	s.Write(userFile, "[app]\nprobe = 0\n[a*]\nprobe = 0\n")
	r := s.report("set", "probe", "1")
	assert.True(t, r.OK)
	assert.Equal(t, s.Path(userFile)+":3", r.finding("section_overrides").Subject)
	assert.Equal(t, s.Path(systemFile)+":2", r.finding("section_replaced").Subject)
	assert.Equal(t, s.Path(userFile)+":5", s.report("set", "--program", "app", "probe", "1").finding("overridden").Subject)
	assert.Equal(t, s.Path(userFile)+":1", s.report("set", "--system", "probe", "0").finding("overridden").Subject)
	assert.True(t, s.report("set", "--system", "probe", "1").OK, "the user's file agrees")
	assert.True(t, s.report("set", "--program", "[xy]z", "probe", "0").OK, "this glob does not match its own text")

	s.Env["CLMUX_PROBE"] = "0"
	assert.Equal(t, "CLMUX_PROBE", s.report("set", "probe", "1").finding("overridden").Subject)
	r = s.report("unset", "probe")
	assert.Equal(t, "CLMUX_PROBE", r.finding("overridden").Subject)
	assert.Contains(t, r.finding("section_overrides").Message, "[app]")
}

func TestSetNotesDoubtfulListsOfDrivers(t *testing.T) {
	s := withDrivers(t, "a", "b")
	s.Write(systemFile, "disable = a\n")
	r := s.report("set", "disable", "b,c")
	assert.True(t, r.OK)
	assert.Equal(t, "c", r.finding("unmatched_name").Subject)
	assert.True(t, strings.HasSuffix(r.finding("list_replaced").Message, "which had a."))
	assert.Equal(t, []string{"a"}, s.Platforms())
	assert.Empty(t, s.report("set", "select", "A,*").Findings)
}
