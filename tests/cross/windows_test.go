//go:build linux

package cross_test

import (
	"debug/pe"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/arch"
	"clmux/tests/targets"
)

func TestWindowsFilesAreForTheirProcessorAndHardened(t *testing.T) {
	targets.Each(t, targets.Windows, func(t *testing.T, g targets.Target) {
		for _, name := range []string{"OpenCL.dll", "clmux.exe"} {
			file, err := pe.Open(g.Built(t, name))
			require.NoError(t, err)
			t.Cleanup(func() { assert.NoError(t, file.Close()) })
			assert.Equal(t, arch.Named(g.GOARCH).PEMachine, file.Machine, name)

			var flags uint16
			wanted := uint16(pe.IMAGE_DLLCHARACTERISTICS_DYNAMIC_BASE | pe.IMAGE_DLLCHARACTERISTICS_NX_COMPAT)
			switch header := file.OptionalHeader.(type) {
			case *pe.OptionalHeader32:
				flags = header.DllCharacteristics
			case *pe.OptionalHeader64:
				flags, wanted = header.DllCharacteristics, wanted|pe.IMAGE_DLLCHARACTERISTICS_HIGH_ENTROPY_VA
			}
			assert.Equal(t, wanted, flags&wanted, name)
			const writableCode = pe.IMAGE_SCN_MEM_WRITE | pe.IMAGE_SCN_MEM_EXECUTE
			for _, section := range file.Sections {
				assert.NotEqualValues(t, writableCode, section.Characteristics&writableCode, "%s of %s", section.Name, name)
			}
		}
	})
}
