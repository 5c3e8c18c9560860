//go:build linux

package install_test

import (
	"debug/elf"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

func TestOneRowAddsATarget(t *testing.T) {
	s := newScenario(t)
	checkout := clone(t, s)
	const row = "linux-new glibc 386 - - i686-linux-gnu-gcc - i386 i686 new-multiarch test-all - -\n"
	require.NoError(t, os.WriteFile(checkout+"/mk/targets.txt", []byte(read(t, checkout+"/mk/targets.txt")+row), 0o644))

	run(t, checkout, "make", "lint-linux-new", "dist-new")
	assert.Equal(t, elf.EM_386, openELF(t, checkout+"/build/linux-new/libOpenCL.so.1").Machine)
	assert.FileExists(t, checkout+"/dist/"+strings.Replace(tarball, "amd64", "new", 1))
	assert.FileExists(t, checkout+"/dist/"+strings.Replace(rpm, "x86_64", "i686", 1))
	assert.Contains(t, run(t, checkout, "dpkg-deb", "--contents", "dist/"+strings.Replace(deb, "amd64", "i386", 1)), "/usr/lib/new-multiarch/libOpenCL.so.1")

	// The checkout has no library but the new target's, so the test can pass only on that one.
	const test = "TestOpenAndCloseCycles"
	assert.Contains(t, run(t, checkout, "env", "GOFLAGS=-v -run="+test, "make", "test-new"), "--- PASS: "+test)
}

func TestOnePackageAndOneLineAddABuiltInLayer(t *testing.T) {
	s := newScenario(t)
	checkout := clone(t, s)
	require.NoError(t, os.CopyFS(checkout+"/loader/builtin/innerlayer", os.DirFS("testdata/innerlayer")))
	list := checkout + "/loader/builtin/list/list.go"
	addLayer := strings.NewReplacer(
		"import (", "import (\n\"clmux/loader/builtin/innerlayer\"",
		"builtin.Inner: {", "builtin.Inner: {\n{IsOn: innerlayer.IsOn, Start: innerlayer.Start},\n")
	require.NoError(t, os.WriteFile(list, []byte(addLayer.Replace(read(t, list))), 0o644))
	run(t, checkout, "make", "build/libOpenCL.so.1")

	s.Env["LD_LIBRARY_PATH"], s.Env["CLMUX_TEST_LIBRARY"] = checkout+"/build", checkout+"/build/libOpenCL.so.1"
	s.AddDriver(harness.Driver{Name: "only"})
	want := harness.Sweep{"only": {"clFlush": "returned -5"}}
	assert.Equal(t, want, s.Sweep().Except(harness.Intact))
	assert.Equal(t, want, s.Sweep("warm").Except(harness.Intact))

	// The log is an outer layer, so it sees the inner layer's answer, and so does a user's layer between them.
	s.AddLayer(harness.Layer{Name: "spy", Only: []string{"clFlush"}})
	s.Env["CLMUX_DEBUG"] = "errors"
	result := s.Run(harness.Native().Sweeper(t)).OK()
	assert.Contains(t, result.Lines("layer spy "), "clFlush")
	assert.Regexp(t, `clFlush\(.* = CL_OUT_OF_RESOURCES`, result.Stderr)
}
