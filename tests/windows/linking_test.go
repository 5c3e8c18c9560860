//go:build linux

package windows

import (
	"bytes"
	"debug/pe"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"clmux/internal/release"
	"clmux/tests/harness"
	"clmux/tests/wine"
)

func toolOutput(t *testing.T, tool string, args ...string) string {
	t.Helper()
	output, err := exec.Command(harness.NeedTool(t, tool), args...).CombinedOutput()
	require.NoError(t, err, "%s: %s", tool, output)
	return string(output)
}

// testdata/ordinals.txt lists the released ordinals. Only add lines to it.
func TestExportsKeepTheirNamesAndOrdinals(t *testing.T) {
	want, err := os.ReadFile("testdata/ordinals.txt")
	require.NoError(t, err)
	export := regexp.MustCompile(`Ordinal: (\d+)\s+Name: (\S*)`)
	for _, arch := range wine.Arches {
		var got strings.Builder
		for _, match := range export.FindAllStringSubmatch(toolOutput(t, "llvm-readobj", "--coff-exports", arch.Built(t, "OpenCL.dll")), -1) {
			got.WriteString(match[1] + " " + match[2] + "\n")
		}
		assert.Equal(t, string(want), got.String(), arch)
	}
}

func TestBothImportLibrariesLinkAndRun(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(harness.Driver{Name: "fake", Siblings: []harness.Driver{{Name: "2"}, {Name: "3"}}})
		machine, _, _ := strings.Cut(s.Arch.Triplet(), "-")
		object, underscore := s.Path("bare.obj"), map[wine.Arch]string{wine.I386: "_"}[s.Arch]
		toolOutput(t, "clang", "--target="+machine+"-pc-windows-msvc", "-c", "testdata/bare.c", "-o", object)
		if s.Arch == wine.I386 {
			require.Contains(t, toolOutput(t, "llvm-nm", object), "U __imp__clGetPlatformIDs@12")
		}
		gcc := s.CC.CC[0]
		kernel32 := strings.TrimSpace(toolOutput(t, gcc, "-print-file-name=libkernel32.a"))
		if s.Arch == wine.ARM64 { // zig keeps no import libraries.
			kernel32 = importLibrary(t, s, "kernel32.dll", "ExitProcess")
		}

		program := s.Path(wine.Programs, "bare.exe")
		toolOutput(t, "lld-link", "/entry:start", "/subsystem:console", "/safeseh:no", "/out:"+program, object, s.Arch.Built(t, "OpenCL.lib"), kernel32)
		assert.Equal(t, 3, s.Run(program).Code, "lld-link")
		assert.Contains(t, toolOutput(t, "llvm-readobj", "--coff-imports", program), "Symbol: clGetPlatformIDs (", "by name, as on any loader")
		for _, library := range []string{"libOpenCL.dll.a", "OpenCL.lib"} {
			toolOutput(t, gcc, "-nostdlib", "-e", underscore+"start", "-o", program, "testdata/bare.c", s.Arch.Built(t, library), kernel32)
			assert.Equal(t, 3, s.Run(program).Code, "gcc with "+library)
		}
	})
}

func TestVersionResource(t *testing.T) {
	var product [3]uint16
	_, err := fmt.Sscanf(release.Version, "%d.%d.%d", &product[0], &product[1], &product[2])
	require.NoError(t, err)
	// VS_FIXEDFILEINFO begins with a signature, its own version, the file's and the product's. In each pair the low word comes first.
	versions, err := binary.Append(nil, binary.LittleEndian, []uint16{0x04BD, 0xFEEF, 0, 1, 1, 3, 0, 0, product[1], product[0], 0, product[2]})
	require.NoError(t, err)
	for _, arch := range wine.Arches {
		file, err := pe.Open(arch.Built(t, "OpenCL.dll"))
		require.NoError(t, err)
		resources, err := file.Section(".rsrc").Data()
		require.NoError(t, err)
		require.NoError(t, file.Close())
		assert.True(t, bytes.Contains(resources, versions), "%s: the versions in % x", arch, resources)
		text, err := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().String(string(resources))
		require.NoError(t, err)
		assert.Regexp(t, `ProductVersion\x00+`+regexp.QuoteMeta(release.Version)+`\x00`, text, arch)
		assert.Regexp(t, `OriginalFilename\x00+OpenCL\.dll\x00`, text, arch)
	}
}
