//go:build linux

package normalise

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
	"clmux/tests/harness"
)

// hiding describes what testdata/hider.c hides of PoCL.
type hiding struct {
	slots []cl.Slot
	old   string // the older version that PoCL then imitates, if any
	// extensions makes that version offer the extensions that came before some core functions.
	extensions bool
}

func slotsFrom(first, end cl.Slot) (slots []cl.Slot) {
	for slot := first; slot < end; slot++ {
		slots = append(slots, slot)
	}
	return slots
}

var (
	asOpenCL10   = hiding{slots: slotsFrom(cl.SetEventCallback, cl.GetKernelSuggestedLocalWorkSize), old: "1.0"}
	asOpenCL12   = hiding{slots: slotsFrom(cl.CreateCommandQueueWithProperties, cl.GetKernelSuggestedLocalWorkSize), old: "1.2"}
	asOpenCL11   = hiding{slots: slotsFrom(cl.CreateSubDevicesEXT, cl.GetKernelSuggestedLocalWorkSize), old: "1.1"}
	withoutLists = hiding{slots: []cl.Slot{cl.CreateCommandQueueWithProperties, cl.CreateSamplerWithProperties, cl.CreateBufferWithProperties, cl.CreateImageWithProperties}}
	oldCalls     = hiding{slots: []cl.Slot{
		cl.CreateCommandQueue, cl.CreateSampler, cl.CreateImage2D, cl.CreateImage3D,
		cl.EnqueueTask, cl.EnqueueMarker, cl.EnqueueBarrier, cl.EnqueueWaitForEvents,
	}}
)

func onHiddenPoCL(t *testing.T, hidden hiding) *harness.Scenario {
	s := harness.New(t)
	s.Env["HIDER_DRIVER"] = s.RealLibrary(harness.PoCL)
	s.Env["HIDER_SLOTS"] = ""
	for _, slot := range hidden.slots {
		s.Env["HIDER_SLOTS"] += " " + strconv.Itoa(int(slot))
	}
	if hidden.old != "" {
		s.Env["HIDER_OLD"] = hidden.old
	}
	if hidden.extensions {
		s.Env["HIDER_EXTENSIONS"] = "1"
	}
	s.Register("hider", harness.Native().Shared(t, "testdata/hider.c"))
	return s
}

func TestTranslationsDoWhatPoCLDoes(t *testing.T) {
	const ordering = "commands:markers commands:barriers commands:bad-lists"
	for _, c := range []struct {
		name   string
		hidden hiding
		cases  string
	}{
		{"new calls on 1.1", asOpenCL11, ordering + " commands:fills commands:fill-waits commands:platform commands:threads objects:queues objects:samplers objects:buffers objects:images"},
		{"new queries on 1.0", asOpenCL10, "answers:objects answers:programs"},
		{"new queries on 1.2", asOpenCL12, "answers:objects answers:programs"},
		// PoCL then answers the query for a list, and says that there was none.
		{"no calls with lists", withoutLists, "objects:queues objects:samplers objects:buffers objects:images"},
		{"old calls", oldCalls, ordering + " commands:task objects:queues objects:samplers objects:images"},
		{"images with properties only", hiding{slots: []cl.Slot{cl.CreateImage, cl.CreateImage2D, cl.CreateImage3D}}, "objects:images"},
		{"no image with properties", hiding{slots: []cl.Slot{cl.CreateImageWithProperties}}, "objects:images"},
		{"no new marker", hiding{slots: []cl.Slot{cl.EnqueueMarkerWithWaitList}}, ordering},
		{"no new barrier", hiding{slots: []cl.Slot{cl.EnqueueBarrierWithWaitList}, old: "1.1"}, ordering},
		// PoCL's own clEnqueueWaitForEvents is fatal, so nothing is left that takes a list.
		{"no way to wait", hiding{slots: []cl.Slot{cl.EnqueueMarkerWithWaitList, cl.EnqueueBarrierWithWaitList}}, ordering},
	} {
		for name := range strings.FieldsSeq(c.cases) {
			t.Run(c.name+"/"+name, func(t *testing.T) {
				program, argument, _ := strings.Cut(name, ":")
				onHiddenPoCL(t, c.hidden).Run(harness.Program(t, "testdata/"+program+".c"), argument).OK()
			})
		}
	}
}

func TestExtensionFormsDoWhatPoCLDoes(t *testing.T) {
	withExtensions := func(hidden hiding) hiding {
		hidden.extensions = true
		return hidden
	}
	withFissionSlot := withExtensions(hiding{slots: slotsFrom(cl.CreateSubDevices, cl.GetKernelSuggestedLocalWorkSize), old: "1.1"})
	for _, c := range []struct {
		name   string
		hidden hiding
		cases  string
	}{
		{"found by look-up", withExtensions(asOpenCL11), "sub-devices fission migration"},
		{"in the table", withFissionSlot, "sub-devices"},
		{"on 1.2", withExtensions(asOpenCL12), "svm"},
		{"from the core", hiding{slots: slotsFrom(cl.CreateSubDevicesEXT, cl.CreateEventFromGLsyncKHR)}, "fission"},
		{"by a marker of 1.1", asOpenCL11, "migration"},
		{"by a marker of 1.2", hiding{slots: []cl.Slot{cl.EnqueueMigrateMemObjects}}, "migration"},
	} {
		for name := range strings.FieldsSeq(c.cases) {
			t.Run(c.name+"/"+name, func(t *testing.T) {
				s := onHiddenPoCL(t, c.hidden)
				s.Env["POCL_MAX_PTHREAD_COUNT"] = "4" // its number of compute units
				s.Run(harness.Program(t, "testdata/extensions.c"), name).OK()
			})
		}
	}
}

func TestAnswersHaveTheSizesThatPoCLGives(t *testing.T) {
	ours, theirs := askAll(t, onHiddenPoCL(t, asOpenCL11)), askAll(t, onHiddenPoCL(t, hiding{}))
	// PoCL 3.1 gives four bytes for this bit field.
	theirs["CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES"] = refused
	compared := 0
	for _, query := range deviceQueries(t) {
		our, their := ours[query.Name], theirs[query.Name]
		if !strings.HasSuffix(query.Type, "[]") && our != refused && their != refused {
			assert.Len(t, our, len(their), query.Name)
			compared++
		}
	}
	assert.Greater(t, compared, 40)

	names := func(list string) (names []string) {
		for item := range slices.Chunk([]byte(list), len(entry("", 1, 0))) {
			names = append(names, string(item[4:]))
		}
		return names
	}
	for _, list := range []string{"CL_PLATFORM_EXTENSIONS_WITH_VERSION", "CL_DEVICE_EXTENSIONS_WITH_VERSION"} {
		assert.NotEmpty(t, ours[list])
		assert.ElementsMatch(t, names(theirs[list]), names(ours[list]), list)
	}
}
