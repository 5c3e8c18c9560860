//go:build linux

package install_test

import (
	"debug/dwarf"
	"debug/elf"
	"debug/pe"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
	"clmux/tests/targets"
)

// compileUnits returns the Go packages and C files that a binary's DWARF describes.
func compileUnits(t *testing.T, path string) []string {
	t.Helper()
	var file interface {
		DWARF() (*dwarf.Data, error)
		Close() error
	}
	file, err := elf.Open(path)
	if err != nil {
		file, err = pe.Open(path)
	}
	require.NoError(t, err)
	defer func() { assert.NoError(t, file.Close()) }()
	data, err := file.DWARF()
	require.NoError(t, err)
	var names []string
	for reader := data.Reader(); ; reader.SkipChildren() {
		unit, err := reader.Next()
		require.NoError(t, err)
		if unit == nil {
			return names
		}
		name, _ := unit.Val(dwarf.AttrName).(string)
		names = append(names, strings.TrimPrefix(name, "./"))
	}
}

// buildID returns the GNU build ID of an ELF file, the CodeView signature of a DLL, or Go's own ID of an .exe.
func buildID(t *testing.T, s *harness.Scenario, path string) string {
	t.Helper()
	command, pattern := []string{"readelf", "--notes"}, `Build ID: (\w{40})`
	switch filepath.Ext(path) {
	case ".dll":
		command, pattern = []string{"llvm-readobj", "--coff-debug-directory"}, `PDBGUID: \(([\w ]{47})\)`
	case ".exe":
		command, pattern = []string{"go", "tool", "buildid"}, `(\S{20,})`
	}
	match := regexp.MustCompile(pattern).FindStringSubmatch(run(t, s.Root, append(command, path)...))
	require.NotNil(t, match, "%s has no build ID", path)
	return match[1]
}

// debugFile returns the file that has a build's debug information.
func debugFile(path string) string {
	if filepath.Ext(path) == ".dll" {
		return path + ".debug"
	}
	return path
}

func libraryAndTool(g targets.Target) (library, tool string) {
	if targets.Windows(g) {
		return "OpenCL.dll", "clmux.exe"
	}
	return "tree/lib/libOpenCL.so.1", "tree/bin/clmux"
}

func TestEachBuildKeepsDebugInformationAndABuildID(t *testing.T) {
	targets.Each(t, targets.Any, func(t *testing.T, g targets.Target) {
		s := newScenario(t)
		library, tool := libraryAndTool(g)
		assert.Subset(t, compileUnits(t, debugFile(g.Built(t, library))), []string{"clmux/loader", "zentries.c"})
		assert.Contains(t, compileUnits(t, g.Built(t, tool)), "clmux/loader")
		assert.NotEqual(t, buildID(t, s, g.Built(t, library)), buildID(t, s, g.Built(t, tool)))
	})
}

func TestPackingStripsButKeepsTheBuildIDAndTheLibrarysSymbols(t *testing.T) {
	targets.Each(t, func(g targets.Target) bool { return targets.Packed(g) || targets.Windows(g) }, func(t *testing.T, g targets.Target) {
		s := newScenario(t)
		var folder string
		if targets.Windows(g) {
			folder = filepath.Join(unzip(t, s), g.Name)
		} else {
			folder = s.Path(strings.Replace(tarballName, "amd64", g.Name, 1))
			s.Exec("tar", "-xf", distFile(t, filepath.Base(folder)+".tar.gz")).OK()
		}
		library, tool := libraryAndTool(g)
		packed := func(name string) string { return filepath.Join(folder, strings.TrimPrefix(name, "tree/")) }
		for _, name := range []string{library, tool} {
			assert.Equal(t, buildID(t, s, g.Built(t, name)), buildID(t, s, packed(name)), name)
			assert.Regexp(t, `\.z?debug_info`, s.Exec("llvm-objdump", "--section-headers", debugFile(g.Built(t, name))).OK().Stdout)
			assert.NotRegexp(t, `\.z?debug_info`, s.Exec("llvm-objdump", "--section-headers", packed(name)).OK().Stdout)
		}
		symbols := s.Exec("llvm-objdump", "--syms", packed(library)).OK().Stdout
		assert.Contains(t, symbols, "clmux/loader.", "backtraces need the library's symbols")
		assert.NotContains(t, symbols, "compiler_rt.", "zig's runtime has no notice in the zip")
	})
}
