//go:build linux

package check_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/cmd/clmux/internal/diagnosis/check"
	"clmux/tests/harness"
)

// FuzzCheck checks each input as a program, first with the usual search and then with itself as the OpenCL library.
func FuzzCheck(f *testing.F) {
	for _, seed := range seeds(f) {
		f.Add(seed)
		f.Add(seed[:len(seed)/2])
	}
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, content []byte) {
		path := filepath.Join(folder, "program")
		require.NoError(t, os.WriteFile(path, content, 0o644))
		for _, library := range []string{"", path} {
			report, err := check.Program(path, check.Options{Library: library, Root: folder})
			if err != nil {
				require.ErrorContains(t, err, path)
				continue
			}
			for _, use := range report.Uses {
				assert.Subset(t, use.Imports, use.Unsatisfied)
				assert.False(t, report.OK && len(use.Unsatisfied) > 0)
			}
			_, err = json.Marshal(report)
			require.NoError(t, err)
		}
	})
}

// seeds are small libraries that both import and export OpenCL's functions.
func seeds(f *testing.F) [][]byte {
	folder := f.TempDir()
	write := func(name, content string) {
		require.NoError(f, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644))
	}
	write("loader.c", "void clFinish(void) {}")
	write("user.c", "void clFinish(void); void clFlush(void) { clFinish(); }")
	write("versions", "OPENCL_1.0 { global: cl*; };")
	const small = "-s -nostdlib -shared "
	const elf = small + "-fPIC -Wl,-z,noseparate-code,-z,norelro,--version-script=versions,-rpath,$ORIGIN "
	var seeds [][]byte
	for _, c := range []struct{ compiler, flags, loader string }{
		{"cc", elf + "-Wl,-soname,libOpenCL.so.1", "loader.so"},
		{"i686-linux-gnu-gcc", elf + "-Wl,-soname,libOpenCL.so.1,--hash-style=sysv", "loader.so"},
		{"x86_64-w64-mingw32-gcc", small, "OpenCL.dll"},
		{"i686-w64-mingw32-gcc", small, "OpenCL.dll"},
	} {
		for _, step := range []string{"loader.c -o " + c.loader, "user.c ./" + c.loader + " -o seed.out"} {
			flags := c.flags
			if strings.HasPrefix(step, "user") {
				flags = strings.Replace(flags, "libOpenCL.so.1", "libuser.so", 1)
			}
			command := exec.Command(harness.NeedTool(f, c.compiler), strings.Fields(flags+" "+step)...)
			command.Dir = folder
			output, err := command.CombinedOutput()
			require.NoError(f, err, "%s", output)
		}
		seed := filepath.Join(folder, "seed.out")
		report, err := check.Program(seed, check.Options{Root: folder})
		require.NoError(f, err)
		require.Len(f, report.Uses, 1)
		require.Len(f, report.Uses[0].Imports, 1)
		content, err := os.ReadFile(seed)
		require.NoError(f, err)
		seeds = append(seeds, content)
	}
	return seeds
}
