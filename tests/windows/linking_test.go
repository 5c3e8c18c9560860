//go:build linux

package windows

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
	for _, arch := range wine.Arches {
		resource := toolOutput(t, arch.Tool("windres"), "-J", "coff", "-O", "rc", arch.Built(t, "OpenCL.dll"))
		numbers, _, _ := strings.Cut(release.Version, "-")
		assert.Contains(t, resource, "PRODUCTVERSION "+strings.ReplaceAll(numbers, ".", ", ")+", 0")
		assert.Contains(t, resource, `"ProductVersion", "`+release.Version+`"`)
		assert.Contains(t, resource, `"OriginalFilename", "OpenCL.dll"`)
		assert.Contains(t, resource, "FILEVERSION 3, 1, 0, 0")
	}
}
