package discovery_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

const prefixVendors = "env/" + harness.SystemVendors

// install puts the program that lists platforms at a path in the root.
func install(t *testing.T, s *harness.Scenario, path string) string {
	return s.Copy(harness.Program(t, harness.FakeSource("list.c")), path)
}

func link(t *testing.T, s *harness.Scenario, target, name string) string {
	s.Mkdir(filepath.Dir(name))
	require.NoError(t, os.Symlink(target, s.Path(name)))
	return s.Path(name)
}

func platformsOf(s *harness.Scenario, program string) string {
	return strings.Join(s.Run(program).Silent().Lines("platform "), " ")
}

func explainProgram(s *harness.Scenario, program string) harness.Result {
	s.Env["CLMUX_DEBUG"] = "drivers"
	defer delete(s.Env, "CLMUX_DEBUG")
	return s.Run(program).OK()
}

func TestAProgramGetsTheDriversOfItsPrefix(t *testing.T) {
	s := harness.New(t)
	registerAt(s, harness.SystemVendors+"/a.icd", "machine")
	registerAt(s, prefixVendors+"/b.icd", "own")
	registerAt(s, "env/opt/inner/"+harness.SystemVendors+"/c.icd", "inner")
	for path, want := range map[string]string{
		"env/bin/app":              "own machine",
		"env/sbin/app":             "own machine",
		"env/libexec/tool/app":     "own machine",
		"env/lib/R/bin/exec/app":   "own machine",
		"env/opt/inner/bin/app":    "inner machine",
		"env/envs/another/bin/app": "machine",
		"env/downloads/app":        "machine",
		"elsewhere/bin/app":        "machine",
	} {
		assert.Equal(t, want, platformsOf(s, install(t, s, path)), path)
	}
	assert.Equal(t, "own machine", platformsOf(s, link(t, s, "../../env/bin/app", "venv/bin/app")), "a link into the prefix")
	assert.Equal(t, "machine", platformsOf(s, link(t, s, s.Path("elsewhere/bin/app"), "env/bin/link")), "a link out of the prefix")

	s.Dir, s.Env["CONDA_PREFIX"] = s.Path("env/bin"), s.Path("env")
	assert.Equal(t, "own machine", platformsOf(s, "./app"))
	assert.Equal(t, "machine", platformsOf(s, s.Path("elsewhere/bin/app")), "an active environment does not count")
}

func TestAPrefixComesBetweenTheUserAndTheMachine(t *testing.T) {
	s := harness.New(t)
	registerAt(s, harness.UserVendors+"/z.icd", "user")
	registerAt(s, prefixVendors+"/z.icd", "masked-by-the-user")
	registerAt(s, prefixVendors+"/pocl.icd", "own")
	registerAt(s, prefixVendors+"/a/pocl.icd", "masked-from-above")
	registerAt(s, prefixVendors+"/a/deeper/b.icd", "deep")
	registerAt(s, prefixVendors+"/b/c.icd", "shallow")
	registerAt(s, harness.SystemVendors+"/a.icd", "machine")
	masked := s.AddDriver(driver{Name: "pocl", Log: true})
	program := install(t, s, "env/bin/app")

	result := explainProgram(s, program)
	assert.Equal(t, []string{"user", "own", "shallow", "deep", "machine"}, result.Lines("platform "))
	assert.Equal(t, "by "+s.Path(prefixVendors, "pocl.icd"), result.Decision(s.Path(harness.SystemVendors, "pocl.icd")).Detail)
	assert.Empty(t, masked.Calls())

	s.Env["OCL_ICD_VENDORS"] = "c.icd"
	assert.Equal(t, "shallow", platformsOf(s, program))
	s.Env["OCL_ICD_VENDORS"], s.Env["OPENCL_VENDOR_PATH"] = "", s.Path(harness.SystemVendors)
	assert.Equal(t, "machine pocl", platformsOf(s, program))
}

func TestTheMachinesGPUStillComesBeforeAPrefixsCPU(t *testing.T) {
	s := harness.New(t)
	s.Write(prefixVendors+"/own.icd", s.Driver(withDevices("own-cpu", harness.CPU)).Path)
	s.AddDriver(withDevices("cpu", harness.CPU))
	s.AddDriver(withDevices("gpu", harness.GPU))
	assert.Equal(t, "gpu own-cpu cpu", platformsOf(s, install(t, s, "env/bin/app")))
}

func TestLinksInAPrefixLeadToNoFolderTwice(t *testing.T) {
	s := harness.New(t)
	registerAt(s, harness.SystemVendors+"/a.icd", "machine")
	registerAt(s, prefixVendors+"/own.icd", "own")
	registerAt(s, "outside/linked.icd", "linked")
	for name, target := range map[string]string{
		"machine": s.Path(harness.SystemVendors), "ocl-icd-system": "/" + harness.SystemVendors,
		"self": ".", "up": "..", "loop": "loop", "dangling": "absent", "once": s.Path("outside"), "twice": s.Path("outside"),
	} {
		link(t, s, target, prefixVendors+"/"+name)
	}
	result := explainProgram(s, install(t, s, "env/bin/app"))
	assert.Equal(t, []string{"own", "linked", "machine"}, result.Lines("platform "))
	assert.Len(t, result.Decisions(), 3, result.Stderr)
}

func TestALargeTreeInAPrefixIsCutShort(t *testing.T) {
	s := harness.New(t)
	registerAt(s, harness.SystemVendors+"/a.icd", "machine")
	for i := range 64 {
		s.Mkdir(fmt.Sprintf("%s/%02d", prefixVendors, i))
	}
	registerAt(s, prefixVendors+"/62/b.icd", "near")
	registerAt(s, prefixVendors+"/63/c.icd", "far")
	result := explainProgram(s, install(t, s, "env/bin/app"))
	assert.Equal(t, []string{"near", "machine"}, result.Lines("platform "))
	assert.Contains(t, result.Stderr, s.Path(prefixVendors)+": skipped: too large: only the first 64 of its folders")
}

func TestTheMachinesOwnProgramsHaveNoPrefix(t *testing.T) {
	s := harness.New(t)
	registerAt(s, harness.SystemVendors+"/a.icd", "machine")
	registerAt(s, harness.SystemVendors+"/old/b.icd", "set-aside")
	registerAt(s, "usr/"+harness.SystemVendors+"/c.icd", "usr")
	registerAt(s, "usr/local/"+harness.SystemVendors+"/d.icd", "local")
	for _, path := range []string{"bin/app", "usr/bin/app", "usr/lib/tool/app"} {
		assert.Len(t, explainProgram(s, install(t, s, path)).Decisions(), 1, path)
	}
	assert.Equal(t, "local machine", platformsOf(s, install(t, s, "usr/local/bin/app")))
}

func TestAnotherUsersEtcInASharedPrefixIsIgnored(t *testing.T) {
	const otherUser = 65534
	s := harness.New(t)
	if os.Geteuid() != 0 {
		t.Skip("only root can give a folder to another user")
	}
	registerAt(s, harness.SystemVendors+"/a.icd", "machine")
	registerAt(s, prefixVendors+"/a.icd", "own")
	program := install(t, s, "env/bin/app")
	for _, c := range []struct {
		mode         os.FileMode
		etc, program int
		want         string
	}{
		{0o777 | os.ModeSticky, 0, 0, "own"},
		{0o777, otherUser, otherUser, "own"},
		{0o775, otherUser, 0, "own"},
		{0o777, otherUser, 0, "machine"},
		{0o770 | os.ModeSticky, otherUser, 0, "machine"},
		{0o777 | os.ModeSticky, otherUser, 0, "machine"},
	} {
		require.NoError(t, os.Chmod(s.Path("env"), c.mode))
		require.NoError(t, os.Chown(s.Path("env/etc"), c.etc, -1))
		require.NoError(t, os.Chown(program, c.program, -1))
		assert.Equal(t, c.want, platformsOf(s, program), "%+v", c)
	}
	assert.Equal(t, "ignored", explainProgram(s, program).Decision(s.Path(prefixVendors)).Reason)

	require.NoError(t, os.Rename(s.Path("env/etc"), s.Path("moved")))
	require.NoError(t, os.Chown(s.Path("moved"), 0, -1))
	require.NoError(t, os.Lchown(link(t, s, s.Path("moved"), "env/etc"), otherUser, -1))
	assert.Equal(t, "machine", platformsOf(s, program), "another user's link to a trusted folder")
}
