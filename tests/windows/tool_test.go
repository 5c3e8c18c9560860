//go:build linux

package windows

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"clmux/tests/harness"
	"clmux/tests/wine"
)

func TestTheToolAndTheDLLAgree(t *testing.T) {
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		tool := s.Arch.Built(t, "clmux.exe")
		added := s.Arch.Toolchain(t, "-DFAKE_CDECL").Driver(t, s.Path("added.dll"), harness.Driver{Name: "added"})
		s.AddDriver(harness.Driver{Name: "key"})
		s.Register("absent.dll")
		program := wine.Path(s.Copy(s.CC.Program(t, harness.FakeSource("list.c")), "elsewhere/list.exe"))
		machine := s.MachineFolder()

		s.Run(tool, "add", "--system", wine.Path(added.Path)).Silent()
		assert.Equal(t, []string{"key", "added"}, s.Platforms())
		assert.Equal(t, []string{"0: key (OpenCL 3.1)", "1: added (OpenCL 3.1)"}, s.Run(tool, "list").Lines("Platform "))
		assert.Contains(t, s.Run(tool, "doctor").Stdout, "absent.dll is not beside the program")
		assert.Equal(t, []string{"added"}, platforms(s.Run(tool, "run", "--select", "added", "--", program).Silent()))

		// PowerShell's > writes UTF-16.
		saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s.Run(tool, "describe").Stdout)
		require.NoError(t, err)
		device := wine.Path(s.Write("devices.json", saved)) + "#added"
		assert.Contains(t, s.Run(tool, "imitate", "--", device).Silent().Stdout, "CL_PLATFORM_NAME\t\"added\"")

		s.Run(tool, "disable", "--system", "key").Silent()
		assert.FileExists(t, filepath.Join(machine, "clmux.conf"))
		assert.Equal(t, []string{"added"}, s.Platforms())
	})
}
