//go:build linux

package install_test

import (
	"debug/elf"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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
