//go:build linux

package tool_test

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/textfile/textfiletest"
	"clmux/tests/harness"
)

func withDrivers(t *testing.T, names ...string) scenario {
	s := newScenario(t)
	for _, name := range names {
		s.AddDriver(healthy(name))
	}
	return s
}

func TestDisableAndEnableKeepTheRestOfTheFile(t *testing.T) {
	for name, c := range map[string]struct{ before, disabled, enabled string }{
		"comments":           {before: "# mine\nprobe = 0\n", disabled: "# mine\nprobe = 0\ndisable = a\n"},
		"a name with commas": {before: "devices = name:\"x #1, y\"|*, type:gpu\n", disabled: "devices = name:\"x #1, y\"|*, type:gpu\ndisable = a\n"},
		"a list":             {before: "  Disable  = x   # why\n", disabled: "  Disable  = x, a   # why\n"},
		"an empty list":      {before: "disable = # why\n", disabled: "disable = a # why\n"},
		"a section":          {before: "debug = 0\n\n# for it\n[app]\ndisable = a\n", disabled: "debug = 0\ndisable = a\n\n# for it\n[app]\ndisable = a\n"},
		"a later section":    {before: "[app]\nprobe = 1\n[*]\ndisable = x\n", disabled: "[app]\nprobe = 1\n[*]\ndisable = x, a\n"},
		"two lists":          {before: "disable = b\ndisable =\n", disabled: "disable = b\ndisable = a\n"},
		"a bad heading":      {before: "[app\ndisable = x\n", disabled: "disable = a\n[app\ndisable = x\n"},
		"CRLF and a BOM":     {before: "\uFEFF# mine\r\n", disabled: "\uFEFF# mine\r\ndisable = a\r\n"},
		"Latin-1":            {before: "# caf\xE9\n", disabled: "# caf\xE9\ndisable = a\n"},
		"no last newline":    {before: "# mine", disabled: "# mine\ndisable = a\n", enabled: "# mine\n"},
	} {
		t.Run(name, func(t *testing.T) {
			s := withDrivers(t, "a", "b")
			s.Write(userFile, c.before)
			assert.True(t, s.report("disable", "a").Changed)
			assert.Equal(t, c.disabled, s.read(userFile))
			assert.Equal(t, []string{"b"}, s.Platforms())
			assert.False(t, s.report("disable", "A").Changed)

			assert.True(t, s.report("enable", "liba.so").Changed)
			if c.enabled == "" {
				c.enabled = c.before
			}
			assert.Equal(t, c.enabled, s.read(userFile))
			assert.Equal(t, []string{"a", "b"}, s.Platforms())
		})
	}
}

func TestAnEditConvertsAUTF16FileAndKeepsTheOriginal(t *testing.T) {
	s := withDrivers(t, "a", "b", "c")
	original := string(textfiletest.UTF16(binary.LittleEndian, "\uFEFF# café\r\ndisable = b\r\n"))
	s.Write(userFile, original)
	assert.Contains(t, s.report("disable", "a").finding("converted").Message, s.Path(userFile)+".orig")
	assert.Equal(t, "\uFEFF# café\r\ndisable = b, a\r\n", s.read(userFile))
	assert.Equal(t, []string{"c"}, s.Platforms())

	s.clmux("enable", "b").Silent()
	assert.Equal(t, "\uFEFF# café\r\ndisable = a\r\n", s.read(userFile))
	assert.Equal(t, original, s.read(userFile+".orig"))
}

func TestTheUsersListStartsAsACopyOfTheSystems(t *testing.T) {
	s := withDrivers(t, "a", "b", "c")
	s.clmux("disable", "--system", "a").Silent()
	assert.Equal(t, "disable = a\n", s.read(systemFile))
	assert.NoFileExists(t, s.Path(userFile))

	s.report("disable", "b").finding("list_copied")
	assert.Equal(t, []string{"c"}, s.Platforms())
	s.clmux("enable", "b").Silent()
	assert.Empty(t, s.read(userFile))
	s.clmux("enable", "a").Silent()
	assert.Equal(t, []string{"a", "b", "c"}, s.Platforms())
	assert.Equal(t, "disable = a\n", s.read(systemFile))

	assert.Equal(t, s.Path(userFile)+":1", s.report("disable", "--system", "c").finding("overridden").Subject)
}

func TestEnableSplitsAGlob(t *testing.T) {
	s := withDrivers(t, "gpu1", "gpu2", "gpu3")
	s.Write(userFile, "disable = gpu*, gone\n")
	s.report("enable", "gpu2").finding("glob_replaced")
	assert.Equal(t, []string{"gpu2"}, s.Platforms())
	s.clmux("enable", "gone").Silent()
	assert.Equal(t, "disable = gpu1, gpu3\n", s.read(userFile))
}

func TestEditsSayWhatOverridesThem(t *testing.T) {
	s := withDrivers(t, "a", "b")
	s.Write(systemFile, "[game]\ndisable = b\n")
	s.Write(userFile, "select = b\n[app]\ndisable = b\n")
	r := s.report("disable", "a")
	assert.True(t, r.OK)
	assert.Equal(t, s.Path(userFile)+":4", r.finding("section_overrides").Subject)
	assert.Contains(t, r.finding("section_replaced").Message, "[game]")
	assert.Contains(t, s.report("enable", "a").finding("overridden").Message, "not selected")

	s.Env["CLMUX_DISABLE"] = "a"
	assert.Equal(t, "CLMUX_DISABLE", s.report("disable", "b").finding("overridden").Subject)
}

func TestAnUnknownNameChangesNothing(t *testing.T) {
	s := withDrivers(t, "pocl")
	for _, verb := range []string{"disable", "enable"} {
		result := s.clmux(verb, "plco")
		assert.Equal(t, 1, result.Code)
		assert.Contains(t, result.Stderr, "the names are pocl")
		assert.NoFileExists(t, s.Path(userFile))
	}
	s.clmux("disable", "--force", "*on12*").Silent()
	assert.Equal(t, "disable = *on12*\n", s.read(userFile))
}

func TestEditsFollowALinkAndKeepPermissions(t *testing.T) {
	s := withDrivers(t, "a", "b")
	s.Mkdir("dotfiles")
	link := s.link("../../../dotfiles/clmux.conf", userFile)
	s.clmux("disable", "a").Silent()
	require.NoError(t, os.Chmod(link, 0o660))
	reader, err := os.Open(link)
	require.NoError(t, err)
	defer reader.Close()

	s.clmux("disable", "b").Silent()
	assert.Equal(t, "disable = a, b\n", s.read("dotfiles/clmux.conf"))
	assert.Equal(t, "660 clmux.conf\n", s.paste("cd dotfiles; stat -c '%a %n' $(ls -A)").Stdout)
	old, err := reader.Stat()
	require.NoError(t, err)
	assert.EqualValues(t, len("disable = a\n"), old.Size(), "a reader of the old file is undisturbed")
}

func TestSystemEditsAreReadableWhateverTheUmask(t *testing.T) {
	s := newScenario(t)
	s.Exec("/bin/sh", "-c", `umask 077; exec "$0" add --system "$1"`, toolPath(), s.Driver(healthy("a")).Path).Silent()
	assert.Equal(t, "755\n644\n", s.Exec("stat", "-c", "%a", harness.SystemVendors, harness.SystemVendors+"/a.icd").Stdout)
}

func TestEditsThatCannotBeMade(t *testing.T) {
	s := withDrivers(t, "a")
	require.NoError(t, os.Chmod(s.Write(systemFile, "# locked\n"), 0o444))
	result := s.asNobody("disable", "--system", "a")
	assert.Equal(t, 1, result.Code)
	assert.Contains(t, result.Stderr, "sudo")
	assert.Equal(t, "# locked\n", s.read(systemFile))

	huge := strings.Repeat("#\n", 40000)
	s.Write(userFile, huge)
	assert.Contains(t, s.clmux("disable", "a").Stderr, "too large")
	assert.Len(t, s.read(userFile), len(huge))
}

// command returns an unstarted command for the tool, for a test that must act while the tool runs.
func (s scenario) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(s.t.Context(), s.Timeout)
	s.t.Cleanup(cancel)
	command := exec.CommandContext(ctx, toolPath(), args...)
	command.Env = []string{"CLMUX_SYSROOT=" + s.Root, "XDG_CONFIG_HOME=" + s.Env["XDG_CONFIG_HOME"]}
	return command
}

func TestConcurrentEditsAreAllKept(t *testing.T) {
	s := newScenario(t)
	var commands []*exec.Cmd
	for i := range 12 {
		command := s.command("disable", "--force", fmt.Sprint("driver", i))
		require.NoError(t, command.Start())
		commands = append(commands, command)
	}
	for _, command := range commands {
		require.NoError(t, command.Wait())
	}
	assert.Equal(t, len(commands), strings.Count(s.read(userFile), "driver"))
}

func TestAddRegistersADriverOnce(t *testing.T) {
	s := withDrivers(t, "a")
	newer := s.driverAt("my drivers/liba.so", healthy("newer"))
	r := s.report("add", "my drivers/liba.so")
	assert.Equal(t, s.Path(harness.UserVendors, "a_2.icd"), r.File, "a.icd would mask the system's")
	assert.Equal(t, newer+"\n", s.read(harness.UserVendors+"/a_2.icd"))
	assert.Equal(t, []string{"newer", "a"}, s.Platforms())
	assert.False(t, s.report("add", s.link(newer, "alias.so")).Changed)
	assert.False(t, s.report("add", "liba.so").Changed)

	s.Driver(healthy("bare"))
	s.Env["OCL_ICD_VENDORS"] = s.Mkdir("elsewhere")
	assert.Equal(t, "OCL_ICD_VENDORS", s.report("add", "libbare.so").finding("overridden").Subject)
	assert.Equal(t, "libbare.so\n", s.read(harness.UserVendors+"/bare.icd"))
}

func TestAddQuotesAPathOnlyIfItMust(t *testing.T) {
	s := newScenario(t)
	commented := s.driverAt("v #2/liba.so", healthy("a"))
	latin1 := s.driverAt("caf\xe9/libb.so", healthy("b"))
	s.clmux("add", commented).Silent()
	s.clmux("add", latin1).Silent()
	assert.Equal(t, `"`+commented+"\"\n", s.read(harness.UserVendors+"/a.icd"))
	assert.Equal(t, latin1+"\n", s.read(harness.UserVendors+"/b.icd"))
	assert.Equal(t, []string{"a", "b"}, s.Platforms())
}

func TestAddRefusesWhatWouldNotWork(t *testing.T) {
	s := newScenario(t)
	for library, says := range map[string]string{
		s.Driver(faulty("bad", harness.AtLoad, harness.Crash)).Path: "SIGSEGV",
		harness.LibraryPath(t):            "a loader",
		"libabsent.so":                    "missing library",
		s.Driver(healthy("a\nline")).Path: "cannot hold",
	} {
		result := s.clmux("add", library)
		assert.Equal(t, 1, result.Code)
		assert.Contains(t, result.Stderr, says)
	}
	assert.Empty(t, s.report("list").Skipped)
	s.clmux("add", "--force", "libabsent.so").Silent()
	assert.Len(t, s.report("list").Skipped, 1)
}

func TestAddRefusesAConflict(t *testing.T) {
	for says, beside := range map[string]harness.Driver{
		"a program would fail: crashed": faulty("new", harness.AtDevices, harness.Crash),
		"new would not load":            absent,
		"new would lose 1 device":       {Name: "new", Devices: harness.NoDevices},
	} {
		t.Run(says, func(t *testing.T) {
			s := newScenario(t)
			s.Env["OCL_ICD_FILENAMES"] = s.addFaultWrapper("clash1")
			library := s.conditionalDriver("lib/libnew.so", `getenv("FIRST_WRAPPER")`, beside, healthy("new"))
			result := s.clmux("add", library)
			assert.Equal(t, 1, result.Code)
			assert.Contains(t, strings.Join(strings.Fields(result.Stderr), " "), "in one process with clash1, "+says)
			assert.Equal(t, []string{"inner-clash1 device"}, s.devices())
			assert.True(t, s.report("add", "--force", library).Changed)
		})
	}
}

func TestAddRefusesAConflictThatShowsOnlyWhenAKernelRuns(t *testing.T) {
	s := newScenario(t)
	s.addFaultWrapperOverPoCL("lateclash2")
	library := s.addFaultWrapper("lateclash1")
	require.NoError(t, os.Remove(s.Path(harness.SystemVendors, "lateclash1.icd")))
	assert.Contains(t, strings.Join(strings.Fields(s.clmux("add", library).Stderr), " "), "SIGABRT while running a kernel")
	assert.NoDirExists(t, s.Path(harness.UserVendors))
}

func TestAddDoesNotBlameANewDriverForAnOldFault(t *testing.T) {
	s := withGoodDriver(t)
	s.AddDriver(faulty("bad", harness.AtLoad, harness.Crash))
	s.addFaultWrapper("badexit")
	assert.True(t, s.report("add", s.Driver(healthy("new")).Path).Changed)
}

func TestAnEditThatWaitsForTheLockSaysSoAndCanBeInterrupted(t *testing.T) {
	s := withDrivers(t, "a")
	folder, err := os.Open(s.Mkdir(filepath.Dir(userFile)))
	require.NoError(t, err)
	defer folder.Close()
	require.NoError(t, syscall.Flock(int(folder.Fd()), syscall.LOCK_EX))
	waiting := func() *exec.Cmd {
		command := s.command("disable", "a")
		stderr, err := command.StderrPipe()
		require.NoError(t, err)
		require.NoError(t, command.Start())
		line, _ := bufio.NewReader(stderr).ReadString('\n')
		assert.Contains(t, line, "waiting for another process")
		return command
	}

	command := waiting()
	require.NoError(t, command.Process.Signal(os.Interrupt))
	require.EqualError(t, command.Wait(), "exit status 130")
	assert.Empty(t, s.Exec("ls", "-A", folder.Name()).Stdout)

	command = waiting()
	require.NoError(t, syscall.Flock(int(folder.Fd()), syscall.LOCK_UN))
	require.NoError(t, command.Wait())
	assert.Equal(t, "disable = a\n", s.read(userFile))
}

func TestAnEditRemovesTheTemporaryFileOfAKilledEdit(t *testing.T) {
	s, folder := withDrivers(t, "a"), filepath.Dir(userFile)
	s.Write(folder+"/.clmux-notes", "the user's own")
	s.Write(folder+"/.clmux-"+rand.Text(), "disab")
	s.clmux("disable", "a").Silent()
	assert.Equal(t, ".clmux-notes\nclmux.conf\n", s.Exec("ls", "-A", folder).Stdout)
}

func TestAddSystemIgnoresAUsersRegistration(t *testing.T) {
	for _, folder := range []string{harness.UserVendors, "data/OpenCL/vendors"} {
		s := newScenario(t)
		library := s.Driver(healthy("a")).Path
		s.Write(folder+"/mine.icd", library)
		s.Env["XDG_DATA_DIRS"] = s.Path("data")
		assert.False(t, s.report("add", library).Changed, folder)
		assert.Equal(t, s.Path(harness.SystemVendors, "a.icd"), s.report("add", "--system", library).File, folder)
	}
}
