//go:build linux

package tool_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

const prefixVendors = "env/" + harness.SystemVendors

// withPrefix has a program called app on PATH, which is a link into a prefix with a driver of its own.
func withPrefix(t *testing.T) (s scenario, program string) {
	s = withDrivers(t, "a", "b")
	s.Write(prefixVendors+"/b.icd", s.Driver(healthy("own")).Path)
	s.Env["PATH"] = s.Path("links") + ":" + s.Env["PATH"]
	return s, s.link(s.Copy(listProgram(t), "env/bin/app3"), "links/app")
}

func TestTheToolSeesAPrefixAsItsProgramDoes(t *testing.T) {
	s, program := withPrefix(t)
	for _, name := range []string{"app", "links/app", s.Path("env/bin/app3")} {
		listing := s.report("list", "--program", name)
		assert.Equal(t, []string{"own", "a"}, listing.platformNames(), name)
		assert.Equal(t, s.Run(program, "devices").Stdout, listing.seen(), name)
	}
	assert.Equal(t, []string{"own"}, s.clmux("run", "--select", "own", "app").Silent().Lines("platform "))

	s.Write(userFile, "[app3]\ndevices = index:1\n")
	assert.Equal(t, []string{"a"}, s.Run(program).Lines("platform "))
	assert.Equal(t, []string{"a"}, s.report("list", "--program", "app").platformNames())

	installed := s.Copy(toolPath(), "env/bin/clmux")
	assert.Equal(t, []string{"a", "b"}, decode(t, s.Exec(installed, "list", "--json")).platformNames(), "the tool's own prefix does not count")
}

func TestTheDoctorFixesAPrefixsDriverWithoutDisablingTheMachines(t *testing.T) {
	s, program := withPrefix(t)
	s.Write(prefixVendors+"/b.icd", "/absent/libgone.so")
	assert.Empty(t, s.report("doctor").faults())
	assert.Equal(t, []string{"a device", "b device"}, s.applyFor(s.report("doctor", "--program", "app").finding("missing_library"), program))
}

func TestTheDoctorExplainsAPrefixThatIsNotTrusted(t *testing.T) {
	s, _ := withPrefix(t)
	if os.Geteuid() != 0 {
		t.Skip("only root can give a folder to another user")
	}
	require.NoError(t, os.Chmod(s.Path("env"), 0o777|os.ModeSticky))
	require.NoError(t, os.Chown(s.Path("env/etc"), 65534, -1))
	ignored := s.report("doctor", "--program", "app").finding("ignored")
	assert.Contains(t, ignored.Message, "belongs to another user")
	assert.Contains(t, ignored.Fix, "a folder that others cannot write to")
}

func TestTheDoctorFollowsARank(t *testing.T) {
	s := withDrivers(t, "a", "b", "c")
	s.Env["CLMUX_DEVICES"], s.Env["LOCAL_RANK"], s.Env["SLURM_LOCALID"] = "rank:auto", "first", "4"
	r := s.report("doctor")
	var hidden []bool
	for _, driver := range r.Drivers {
		hidden = append(hidden, driver.Platforms[0].Devices[0].Hidden)
	}
	assert.Equal(t, []bool{true, false, true}, hidden)
	assert.Equal(t, "LOCAL_RANK", r.finding("bad_setting").Subject)
}
