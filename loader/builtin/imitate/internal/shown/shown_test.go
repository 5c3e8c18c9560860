package shown

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/cl"
	"clmux/internal/description"
	"clmux/internal/native"
)

type realDevice map[uint32][]byte

func (r realDevice) ask(query uint32) ([]byte, bool) {
	answer, ok := r[query]
	return slices.Clone(answer), ok
}

func (r realDevice) seen(d *Device, query uint32) []byte {
	if answer, isOurs := d.Answer(query); isOurs {
		return []byte(answer)
	}
	return r[query]
}

func text(query uint32, value string) description.Answer {
	return description.Answer{Query: query, Name: cl.Constants.Find(uint64(query)).Name(), Type: description.String, Text: value}
}

func deviceOf(version, language string, all ...cl.Version) realDevice {
	var list []cl.NameVersion
	for _, v := range all {
		list = append(list, nameVersion(languageName, v))
	}
	return realDevice{
		cl.DeviceVersion: []byte("OpenCL " + version + " real\x00"), cl.DeviceOpenCLCVersion: []byte("OpenCL C " + language + " real\x00"),
		cl.DeviceOpenCLCAllVersions: native.BytesOf(list),
	}
}

func TestTheShownVersionPromisesNothingFalse(t *testing.T) {
	plain, with20 := deviceOf("3.0", "1.2", cl.Version30), deviceOf("3.0", "1.2", cl.Version20, cl.Version30)
	withIL := deviceOf("3.1", "1.2", cl.Version20, cl.Version30)
	withIL[cl.DeviceILVersion] = []byte("SPIR-V_1.2\x00")
	for _, c := range []struct {
		real                       realDevice
		described, shown, compiles string
	}{
		{plain, "1.1", "1.1", "1.0 1.1"},
		{plain, "1.2", "1.2", "1.0 1.1 1.2"},
		{plain, "2.0", "1.2", "1.0 1.1 1.2"},
		{plain, "3.1", "3.0", "1.0 1.1 1.2 3.0"},
		{with20, "2.0", "2.0", "1.0 1.1 1.2 2.0"},
		{with20, "2.2", "2.0", "1.0 1.1 1.2 2.0"},
		{withIL, "2.1", "2.1", "1.0 1.1 1.2 2.0"},
		{withIL, "3.1", "3.1", "1.0 1.1 1.2 2.0 3.0"},
		{deviceOf("1.2", "1.2"), "2.0", "1.2", "1.0 1.1 1.2"},
		{deviceOf("1.2", "1.2"), "3.1", "3.0", "1.0 1.1 1.2 3.0"},
		{deviceOf("2.0", "2.0"), "1.2", "1.2", "1.0 1.1 1.2"},
		{deviceOf("1.1", "1.1"), "1.2", "1.1", "1.0 1.1"},
	} {
		d := NewModel([]description.Answer{text(cl.DeviceVersion, "OpenCL "+c.described+" theirs")}, true).ShowDevice(c.real.ask)
		var compiles []string
		for _, language := range d.Languages {
			compiles = append(compiles, language.String())
		}
		assert.Equal(t, "OpenCL "+c.shown+" theirs", cl.TextIn(c.real.seen(d, cl.DeviceVersion)), c.described)
		assert.Equal(t, c.compiles, strings.Join(compiles, " "), c.described)
		assert.Equal(t, c.shown != c.described, len(d.Lowered) > 0, c.described)
	}
}

func TestEachNameInTheTableOfCapabilitiesIsKnown(t *testing.T) {
	eachCapability(func(_, whole []string) {
		for _, name := range whole {
			assert.Equal(t, strings.HasPrefix(name, "CL_"), cl.Constants.Named(name) != nil, name)
		}
	})
}

func TestRandomDescriptionsNeverShowMoreThanEitherDevice(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func() (names []string) {
		for name := range strings.FieldsSeq("cl_khr_fp64 cl_khr_fp16 cl_khr_3d_image_writes cl_khr_subgroups cl_vendor_own") {
			names = appendIf(names, random.IntN(3) > 0, name)
		}
		return names
	}
	limits := []uint32{cl.DeviceImageSupport, cl.DeviceImage2DMaxWidth, cl.DeviceGlobalMemSize, cl.DeviceMaxMemAllocSize, cl.DeviceMaxNumSubGroups, cl.DeviceLocalMemSize}
	for range 300 {
		actual, has, wanted := deviceOf("3.0", "1.2", cl.Version30), some(), some()
		actual[cl.DeviceExtensions] = []byte(strings.Join(has, " ") + "\x00")
		answers := []description.Answer{text(cl.DeviceExtensions, strings.Join(wanted, " "))}
		for _, query := range limits {
			if actual[query] = encode([]uint64{random.Uint64N(4)}, 8); random.IntN(2) == 0 {
				answers = append(answers, description.Answer{Query: query, Type: description.Uint64, Bound: description.AtMost, Numbers: []uint64{random.Uint64N(4)}})
			}
		}
		model := NewModel(answers, true)
		d := model.ShowDevice(actual.ask)
		for _, query := range limits {
			seen := cl.NumberIn(actual.seen(d, query))
			require.LessOrEqual(t, seen, cl.NumberIn(actual[query]))
			if described, isGiven := model.Number(query); isGiven {
				require.LessOrEqual(t, seen, described)
				require.True(t, seen == described || len(d.Lowered) > 0)
			}
		}
		for extension := range strings.FieldsSeq(cl.TextIn(actual.seen(d, cl.DeviceExtensions))) {
			require.Contains(t, has, extension)
			require.Contains(t, wanted, extension)
			require.False(t, model.Lacks(extension))
		}
	}
}

func number(query uint32, bound description.Bound, value uint64) description.Answer {
	return description.Answer{Query: query, Name: cl.Constants.Find(uint64(query)).Name(), Type: description.Uint64, Bound: bound, Numbers: []uint64{value}}
}

// AMD's driver lists the extension, and has no configuration for halves.
func TestAWeakSignCountsOnlyAlone(t *testing.T) {
	none := number(cl.Constants.Named("CL_DEVICE_HALF_FP_CONFIG").Value, description.Subset, 0)
	assert.True(t, NewModel([]description.Answer{none}, true).Lacks("cl_khr_fp16"))
	assert.False(t, NewModel([]description.Answer{none, text(cl.DeviceExtensions, "cl_khr_fp16")}, true).Lacks("cl_khr_fp16"))
}

func TestClaimsThatTheRealDriverCannotKeepAreNotShown(t *testing.T) {
	old := deviceOf("1.2", "1.2")
	old[cl.DeviceMaxReadWriteImageArgs], old[cl.PlatformHostTimerResolution] = []byte{64, 0, 0, 0}, make([]byte, 8)
	old[cl.DeviceExtensions], old[cl.DeviceMaxWorkGroupSize] = []byte("cl_khr_suggested_local_work_size\x00"), encode([]uint64{256}, 8)
	model := NewModel([]description.Answer{
		text(cl.DeviceVersion, "OpenCL 3.0 "), number(cl.PlatformHostTimerResolution, description.Free, 1), number(cl.DeviceMaxWorkGroupSize, description.AtMost, 64),
	}, true)
	device := model.ShowDevice(old.ask)
	assert.Zero(t, cl.NumberIn(old.seen(device, cl.DeviceMaxReadWriteImageArgs)))
	assert.Empty(t, device.Extensions)
	assert.Zero(t, cl.NumberIn(old.seen(model.ShowPlatform(old.ask), cl.PlatformHostTimerResolution)))
}
