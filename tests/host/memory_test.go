//go:build linux

package host

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

// open runs a program that does not link the loader.
func (h host) open(name string, args ...string) harness.Result {
	return h.run(harness.Native().Compile(h.t, "testdata/opening.c"), append([]string{name, libraryToOpen(h.t)}, args...)...)
}

func TestOpeningAtRunTime(t *testing.T) {
	t.Parallel()
	inEachMode(t, "takes under 4 MiB of address space", func(t *testing.T, h host) {
		assert.Less(t, h.open("address_space_taken").Silent().Figure("took"), 4<<10)
	})
	inEachMode(t, "in a new namespace", func(_ *testing.T, h host) { h.open("in_a_new_namespace").Silent() })
	inEachMode(t, "with static TLS used up", func(t *testing.T, h host) {
		var libraries []string
		for i, size := range []int{1024, 1024, 512, 256, 128, 64, 32, 16, 8, 4, 2, 1, 1} {
			library := harness.Native().Shared(t, "-DSIZE="+strconv.Itoa(size), "testdata/static_tls.c")
			libraries = append(libraries, h.Copy(library, fmt.Sprintf("lib/libtls%d.so", i)))
		}
		h.open("with_static_tls_used_up", libraries...).Silent()
	})
}

// The manual's figures for stack use come from what this logs.
func TestCallsNeedLittleStack(t *testing.T) {
	t.Parallel()
	inEachMode(t, "with a driver that needs none", func(t *testing.T, h host) {
		result := h.scenario("stacks.c", "small_stacks").Silent()
		assert.Less(t, result.Figure("first call"), 24<<10)
		assert.Less(t, result.Figure("later calls"), 10<<10)
		assert.Less(t, result.Figure("translated call"), 6<<10)
	})
}

func TestLoggingAFailedBuildNeedsLittleStack(t *testing.T) {
	h, driver := host{harness.New(t), t}, harness.OldDriver()
	driver.Behaviour = "testdata/failing_builds.c"
	const languageVersion = 0x103D
	driver.Devices[0].Info = map[uint32][]byte{languageVersion: harness.Text("OpenCL C 1.1 ")}
	h.AddDriver(driver)
	h.Env["CLMUX_DEBUG"], h.Env["CLMUX_TRACE"] = "all", h.Mkdir("traces")
	result := h.scenario("stacks.c", "failed_build").OK()
	assert.Contains(t, result.Stderr, "clmux: build log: no such name")
	assert.Contains(t, result.Stderr, "CLMUX_BUILD_OPTIONS=-cl-std=CL1.1")
	assert.Less(t, result.Figure("failed build"), 11<<10)
}

func TestStartUpAllocatesInProportionToItsInput(t *testing.T) {
	const drivers, globs = 100, 6000
	for key, format := range map[string]string{"DISABLE": "No/%d*", "SELECT": "No%d*", "DEVICES": "name:*|N%d"} {
		t.Run(key, func(t *testing.T) {
			h := withOldDriver(t)
			for i := range drivers {
				driver := harness.OldDriver()
				driver.Name = "Unused-Driver-" + strconv.Itoa(i)
				h.AddDriver(driver)
			}
			items := []string{"*"}
			if key != "SELECT" {
				items = nil
			}
			for i := range globs {
				items = append(items, fmt.Sprintf(format, i))
			}
			without := h.scenario("start_up.c").Silent().Figure("took")
			h.Env["CLMUX_"+key] = strings.Join(items, ",")
			assert.Less(t, h.scenario("start_up.c").Silent().Figure("took")-without, globs, "KiB, which is 1 for each glob")
		})
	}
}

func TestFaultsBecomeOutOfHostMemory(t *testing.T) {
	t.Parallel()
	faults := harness.Program(t, "-Wl,--export-dynamic-symbol=mmap*", "testdata/faults.c")
	offset := harness.HeapOffset(t, harness.Native(), fileWithLoader(t, faults))
	for name, cause := range map[string]string{
		"no_memory_in_the_first_call": "out of memory",
		"no_memory_in_later_calls":    "out of memory",
		"a_panic":                     "runtime error: index out of range [9999] with length " + strconv.Itoa(len(harness.API().Functions)),
	} {
		inEachMode(t, name, func(t *testing.T, h host) {
			h.run(faults, name, offset).Silent()
			if path, logs := h.Env["CLMUX_LOG"]; logs {
				log, err := os.ReadFile(path)
				require.NoError(t, err)
				assert.Contains(t, string(log), "clmux: internal error: "+cause+"\n")
			}
		})
	}
}
