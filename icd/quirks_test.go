//go:build linux

package icd_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/tests/harness"
)

func TestQuirksFollowThePlatformAndItsRelease(t *testing.T) {
	const pocl = "Portable Computing Language"
	type slots = []cl.Slot
	oldest := slots{cl.EnqueueWaitForEvents, cl.CreateFromGLTexture2D, cl.CreateFromGLTexture3D, cl.CreateFromGLTexture}
	wait, queue := slots{cl.EnqueueWaitForEvents}, slots{cl.CreateCommandQueueWithProperties}
	queueAndImages := slots{cl.CreateImage, cl.CreateCommandQueueWithProperties, cl.CreateImageWithProperties}
	for _, c := range []struct {
		name, release         string
		fatal, stubs, checked slots
	}{
		{pocl, "pocl 1.8", oldest, nil, queueAndImages},
		{pocl, "unreadable", oldest, nil, queueAndImages},
		{pocl, "PoCL 3.0", wait, nil, queueAndImages},
		{pocl, "PoCL 4.0+debian", wait, nil, queue},
		{pocl, "PoCL 6.9", wait, nil, queue},
		{pocl, "PoCL 7.0", nil, wait, nil},
		{pocl, "PoCL 8.0", nil, nil, nil},
		{"Another", "PoCL 1.8", nil, nil, nil},
	} {
		t.Run(c.name+" "+c.release, func(t *testing.T) {
			vendor := firstPlatform(t, harness.Driver{Name: c.name, Version: "3.0 " + c.release}).Vendor
			var checked, lost slots
			for slot := range cl.Slot(cl.SlotCount) {
				if vendor.ChecksArguments(slot) {
					checked = append(checked, slot)
				}
				if !vendor.Has(slot) {
					lost = append(lost, slot)
				}
			}
			assert.Equal(t, c.fatal, slotsWith(vendor, icd.Fatal))
			assert.Equal(t, c.stubs, slotsWith(vendor, icd.Null))
			assert.Equal(t, slices.Concat(c.fatal, c.stubs), lost)
			assert.Equal(t, c.checked, checked)
			assert.Equal(t, c.name == pocl, vendor.RacyDeviceStart)
		})
	}
}

func TestCPURuntimesAreKnownByNameOrByLibrary(t *testing.T) {
	for _, c := range []struct {
		name, path string
		known      bool
	}{
		{"Portable Computing Language", "libpocl.so.2", true},
		{"Oclgrind", "liboclgrind-rt-icd.so", true},
		{"Intel(R) FPGA Emulation", "/opt/libintelocl_emu.so", true},
		{"Intel(R) OpenCL", "libold.so", true},
		{"Intel(R) OpenCL", "IntelOCL64.dll", true},
		{"Intel(R) OpenCL", "IntelOpenCL64.dll", false},
		{"Intel(R) OpenCL Graphics", "libigdrcl.so", false},
	} {
		platform := icd.Platform{Name: c.name, Vendor: &icd.Vendor{Driver: &icd.Driver{Path: c.path}}}
		assert.Equal(t, c.known, platform.IsKnownCPURuntime(), "%s in %s", c.name, c.path)
	}
}
