package devicefile

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"clmux/internal/cl"
	"clmux/internal/description"
)

// clinfo has the layout and the habits of clinfo's output, for an invented device.
const clinfo = `{ "platforms" : [ { "CL_PLATFORM_NAME" : "Acme CL", "CL_PLATFORM_VERSION" : "OpenCL 3.0 Acme", ` +
	`"CL_PLATFORM_ICD_SUFFIX_KHR" : "ACME", "CL_PLATFORM_HOST_TIMER_RESOLUTION" : 0 } ], "devices" : [ { "online" : [ { ` +
	`"CL_DEVICE_NAME" : "Acme \"Café\" \\ 9", "CL_DEVICE_VERSION" : "OpenCL 3.0 Acme", ` +
	`"CL_DEVICE_NUMERIC_VERSION" : { " raw " : 12582912, "version" : "3.0.0" }, "CL_DRIVER_VERSION" : "7", ` +
	`"CL_DEVICE_OPENCL_C_ALL_VERSIONS" : {"OpenCL C" : { "raw" : 4202496, "version" : "1.2.0" }, "OpenCL C" : { "raw" : 12582912, "version" : "3.0.0" } }, ` +
	`"CL_DEVICE_TYPE" : { "raw" : 5, "type" : [ "CL_DEVICE_TYPE_GPU", "CL_DEVICE_TYPE_DEFAULT" ] }, "CL_DEVICE_PARTITION_PROPERTIES" : [ "CL_NONE" ], ` +
	`"CL_DEVICE_MAX_WORK_ITEM_SIZES" :  [256, 128, 64 ], "CL_DEVICE_MAX_WORK_GROUP_SIZE" : 256, "CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE" : 32, ` +
	`"CL_DEVICE_GLOBAL_MEM_SIZE" : 18446744073709551615, "CL_DEVICE_LOCAL_MEM_TYPE" : "CL_GLOBAL", "CL_DEVICE_IMAGE_SUPPORT" : true, ` +
	`"CL_DEVICE_MAX_SAMPLERS" : "<printDeviceInfo:9: get CL_DEVICE_MAX_SAMPLERS : error -30>", ` +
	`"CL_DEVICE_QUEUE_ON_HOST_PROPERTIES" : { "raw" : 2147483650, "queue_prop" : [ "CL_QUEUE_PROFILING_ENABLE", "0x80000000" ] }, ` +
	`"CL_DEVICE_EXTENSIONS" : "cl_khr_fp64  cl_khr_icd ", "CL_DEVICE_EXTENSIONS_WITH_VERSION" : { } } ] } ], ` +
	`"icd_loader" : { "CL_ICDL_NAME" : "a loader", "_detected_version" : "3.0" } }`

func mustParse(t *testing.T, text string) description.Description {
	t.Helper()
	d, err := parse([]byte(text), "", "file.json")
	require.NoError(t, err, text)
	return d
}

// valuesOf returns the text or the numbers of each answer, by name.
func valuesOf(d description.Description) map[string]any {
	values := map[string]any{}
	for _, a := range d.Answers {
		if values[a.Name] = a.Numbers; a.Type == description.String {
			values[a.Name] = a.Text
		}
	}
	return values
}

func numbers(numbers ...uint64) []uint64 { return numbers }

func edited(t *testing.T, pairs ...string) string {
	t.Helper()
	text := strings.NewReplacer(pairs...).Replace(clinfo)
	require.NotEqual(t, clinfo, text)
	return text
}

func utf16(t *testing.T, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	return encoded
}

func TestClinfosOutput(t *testing.T) {
	d := mustParse(t, clinfo)
	assert.Equal(t, `Acme "Café" \ 9`, d.Label)
	assert.Equal(t, map[string]any{
		"CL_PLATFORM_NAME": "Acme CL", "CL_PLATFORM_VERSION": "OpenCL 3.0 Acme", "CL_PLATFORM_HOST_TIMER_RESOLUTION": numbers(0),
		"CL_DEVICE_NAME": d.Label, "CL_DEVICE_VERSION": "OpenCL 3.0 Acme", "CL_DRIVER_VERSION": "7", "CL_DEVICE_TYPE": numbers(5),
		"CL_DEVICE_OPENCL_C_ALL_VERSIONS": numbers(uint64(cl.Version12), uint64(cl.Version30)), "CL_DEVICE_MAX_WORK_ITEM_SIZES": numbers(256, 128, 64),
		"CL_DEVICE_MAX_WORK_GROUP_SIZE": numbers(256), "CL_DEVICE_GLOBAL_MEM_SIZE": numbers(1<<64 - 1), "CL_DEVICE_LOCAL_MEM_TYPE": numbers(2),
		"CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE": numbers(32), "CL_DEVICE_IMAGE_SUPPORT": numbers(1), "CL_DEVICE_QUEUE_PROPERTIES": numbers(0x80000002), "CL_DEVICE_EXTENSIONS": "cl_khr_fp64 cl_khr_icd",
	}, valuesOf(d))
	assert.Contains(t, d.Answers, description.Answer{
		Query: 0x1004, Name: "CL_DEVICE_MAX_WORK_GROUP_SIZE", Type: description.Sizes, Bound: description.AtMost, Numbers: numbers(256),
	})
}

func TestFaultsOfClinfoAndOfSavingChangeNothing(t *testing.T) {
	const partition = `"CL_DEVICE_PARTITION_PROPERTIES" : [ "CL_NONE" ]`
	for name, text := range map[string]string{
		"PowerShell":                utf16(t, clinfo+"\r\n"),
		"a byte-order mark":         "\uFEFF" + clinfo,
		"messages around":           "{driver} says \"hello\n" + clinfo + "freeing 2 contexts\n",
		"a message after a number":  edited(t, `RESOLUTION" : 0`, `RESOLUTION" : 0`+"Error: no \"GPU\nin slot 1\r\n", `SIZE" : 256`, `SIZE" : 256`+"[build] ok\n"),
		"a message after text":      edited(t, `"7"`, "\"7\"2 warnings\n"),
		"-d 1:1":                    edited(t, `" : [ {`, `" : [, {`),
		"handles in hexadecimal":    edited(t, partition, `"CL_DEVICE_P2P_DEVICES_AMD" : [ 0x56a5f0, 0x56a7e0 ]`),
		"no value":                  edited(t, partition, `"CL_DEVICE_GLOBAL_FREE_MEMORY_AMD" : `),
		"a failure without quotes":  edited(t, `WITH_VERSION" : { }`, `WITH_VERSION" : <printDeviceInfo:5: get number of it : error -30>`),
		"offline devices":           edited(t, `} ] } ], "icd`, `} ], "offline" : [ { "CL_DEVICE_NAME" : "other" } ] } ], "icd`),
		"a platform with no device": edited(t, `"platforms" : [`, `"platforms" : [ { "CL_PLATFORM_NAME" : "idle" },`, `"devices" : [`, `"devices" : [ { "online" : [ ] },`),
		"a later extension":         edited(t, partition, `"CL_DEVICE_NOVELTY_KHR" : [ 1 ]`),
	} {
		assert.Equal(t, mustParse(t, clinfo), mustParse(t, text), name)
	}
	assert.Equal(t, "7\tb\n", valuesOf(mustParse(t, edited(t, `"7"`, "\"7\tb\n\"")))["CL_DRIVER_VERSION"])
}

func TestEveryCutIsNamed(t *testing.T) {
	wide := utf16(t, clinfo)
	for length := 1; length < len(clinfo); length++ {
		for _, text := range []string{clinfo[:length], clinfo[:length] + "\r\n", wide[:2*length+1]} {
			if _, err := parse([]byte(text), "", ""); length > 1 {
				require.ErrorContains(t, err, "cut short", "%q", text)
			}
		}
	}
}

func TestShortForms(t *testing.T) {
	const version10, version11, version12, version30 = 0x400000, 0x401000, 0x402000, 0xC00000
	for _, c := range []struct {
		name  string
		want  any
		texts []string
	}{
		{"CL_DEVICE_TYPE", numbers(4), []string{
			`{ "CL_DEVICE_TYPE": "CL_DEVICE_TYPE_GPU" }`, `{ "CL_DEVICE_TYPE": "gpu" }`, `{ "CL_DEVICE_TYPE": ["GPU"] }`, `{ "CL_DEVICE_TYPE": 4 }`,
			`{ "CL_DEVICE_TYPE": { "raw": 4 } }`, `{ "CL_DEVICE_TYPE": { "type": ["CL_DEVICE_TYPE_GPU"] } }`, `{ "devices": [{ "CL_DEVICE_TYPE": 4 }] }`,
			`{ "devices": [{ "online": [{ "CL_DEVICE_TYPE": 4 }] }] }`, `{ "platforms": [{}], "devices": { "online": { "CL_DEVICE_TYPE": 4 } } }`,
			`{ "online": [{ "CL_DEVICE_TYPE": 4 }] }`, `{ "CL_DEVICE_TYPE": 4, "CL_DEVICE_UUID_KHR": "00" }`,
		}},
		{"CL_DEVICE_VERSION", "OpenCL 3.0 ", []string{
			`{ "CL_DEVICE_VERSION": "OpenCL 3.0" }`, `{ "CL_DEVICE_NUMERIC_VERSION": 12582912 }`, `{ "CL_DEVICE_NUMERIC_VERSION_KHR": { "version": "3.0.7" } }`,
			`{ "CL_DEVICE_VERSION": "OpenCL 3.0 ", "CL_DEVICE_NUMERIC_VERSION": "1.2" }`,
		}},
		{"CL_PLATFORM_VERSION", "OpenCL 1.1 ", []string{`{ "platforms": [{ "CL_PLATFORM_NUMERIC_VERSION": "1.1" }] }`}},
		{"CL_DEVICE_OPENCL_C_VERSION", "OpenCL C 1.1 ", []string{`{ "CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR": "1.1" }`}},
		{"CL_DEVICE_EXTENSIONS", "cl_a cl_b", []string{
			`{ "CL_DEVICE_EXTENSIONS": ["cl_a", "cl_b"] }`, `{ "CL_DEVICE_EXTENSIONS": "cl_a, cl_b" }`,
			`{ "CL_DEVICE_EXTENSIONS_WITH_VERSION": { "cl_a": "1.0", "cl_b": { "raw": 1 } } }`,
		}},
		{"CL_DEVICE_IL_VERSION", "SPIR-V_1.0 SPIR-V_1.4", []string{
			`{ "CL_DEVICE_ILS_WITH_VERSION": { "SPIR-V": "1.0", "SPIR-V": "1.4" } }`, `{ "CL_DEVICE_IL_VERSION_KHR": "SPIR-V_1.0 SPIR-V_1.4" }`,
		}},
		{"CL_DEVICE_BUILT_IN_KERNELS", "a;b", []string{`{ "CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION": { "a": 0, "b": 0 } }`}},
		{"CL_DEVICE_OPENCL_C_ALL_VERSIONS", numbers(version10, version11, version12, version30), []string{
			`{ "CL_DEVICE_OPENCL_C_ALL_VERSIONS": ["1.0", "1.1", "1.2", "OpenCL C 3.0"] }`, `{ "CL_DEVICE_OPENCL_C_ALL_VERSIONS": { "OpenCL C": "3.0.0" } }`,
		}},
		{"CL_DEVICE_SINGLE_FP_CONFIG", numbers(6), []string{`{ "CL_DEVICE_SINGLE_FP_CONFIG": "CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST" }`}},
		{"CL_DEVICE_SVM_CAPABILITIES", numbers(17), []string{`{ "CL_DEVICE_SVM_CAPABILITIES": { "raw": 17, "capabilities": ["COARSE_GRAIN_BUFFER", "CL_NEW"] } }`}},
		{"CL_DEVICE_VENDOR_ID", numbers(4318), []string{`{ "CL_DEVICE_VENDOR_ID": "0x10DE" }`, `{ "CL_DEVICE_VENDOR_ID": 4318.0 }`}},
		{"CL_DEVICE_IMAGE_SUPPORT", numbers(0), []string{`{ "CL_DEVICE_IMAGE_SUPPORT": "CL_FALSE" }`, `{ "CL_DEVICE_IMAGE_SUPPORT": 0 }`}},
	} {
		for _, text := range c.texts {
			d := mustParse(t, text)
			assert.Equal(t, map[string]any{c.name: c.want}, valuesOf(d), text)
			assert.Equal(t, "file.json", d.Label)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for _, c := range [][2]string{
		{" \r\n", "it is empty"},
		{"Number of platforms      1\n", "without --json"},
		{"'clinfo' is not recognized", `begins with "'clinfo' is not recognized"`},
		{"[1]", "not a JSON object"},
		{"{}", "says nothing"},
		{`{ "platforms" : [ ] }`, "lists no device"},
		{`{ "platforms" : [ { "CL_PLATFORM_NAME" : "a" } ], "devices" : [ { "online" : [ ] } ] }`, "lists no device"},
		{`{ "platforms" : [ "a" ], "devices" : [ { "online" : [ "b" ] } ] }`, "clinfo --list"},
		{`{ "platforms" : [ { } ], "devices" : [ { "online" : [ {0.0: b` + "\n } ] } ] }", "clinfo --list"},
		{`{ "platforms": [{}, {}], "devices": [{}] }`, "an item for each of the 2 platforms"},
		{`{ "devices": [1] }`, "must be a list of objects"},
		{`{ "devices": [{ "onlin": [] }] }`, `unknown key "onlin"`},
		{`{ "name": "a package" }`, `unknown key "name"`},
		{`{ "CL_DEVICE_TPYE": 4 }`, "did you mean CL_DEVICE_TYPE?"},
		{`{ "local_mem_size": 4 }`, "did you mean CL_DEVICE_LOCAL_MEM_SIZE?"},
		{`{ "CL_DEVICE_WARPSIZE_NV": 4 }`, "did you mean CL_DEVICE_WARP_SIZE_NV?"},
		{`{ "CL_DEVICE_LOCAL_MEMORY": 4 }`, `unknown key "CL_DEVICE_LOCAL_MEMORY"`},
		{`{ "CL_DEVICE_TYPE": "FPGA" }`, `CL_DEVICE_TYPE_CUSTOM, and found "FPGA"`},
		{`{ "CL_DEVICE_TYPE": [] }`, "must have a type"},
		{`{ "CL_DEVICE_TYPE": { "row": 4 } }`, `found "row"`},
		{`{ "CL_DEVICE_TYPE": { "raw": 2, "type": ["GPU"] } }`, `"raw" is 2, but the names stand for 4`},
		{`{ "CL_DEVICE_TYPE": { "raw": 4, "type": ["GPU", "GUP"] } }`, `found "GUP"`},
		{`{ "CL_DEVICE_TYPE": 2, "CL_DEVICE_TYPE": 4 }`, "given twice"},
		{`{ "CL_DEVICE_MAX_COMPUTE_UNITS": 4294967296 }`, "from 0 to 4294967295, and found 4294967296"},
		{`{ "CL_DEVICE_LOCAL_MEM_SIZE": -1 }`, "found -1"},
		{`{ "CL_DEVICE_LOCAL_MEM_SIZE": 1.5 }`, "found 1.5"},
		{`{ "CL_DEVICE_LOCAL_MEM_SIZE": "32K" }`, `found "32K"`},
		{`{ "CL_DEVICE_MAX_WORK_ITEM_SIZES": 256 }`, "a size for each dimension"},
		{`{ "CL_DEVICE_IMAGE_SUPPORT": "no" }`, "true or false"},
		{`{ "CL_DEVICE_IMAGE_SUPPORT": [] }`, "true or false"},
		{`{ "CL_DEVICE_LOCAL_MEM_TYPE": "" }`, "one of CL_NONE"},
		{`{ "CL_DEVICE_NAME": null }`, "found null"},
		{`{ "CL_DEVICE_NAME": "a\u0000" }`, "no NUL"},
		{`{ "CL_DEVICE_VERSION": "3.0" }`, `such as "OpenCL 1.2"`},
		{`{ "CL_DEVICE_VERSION": "OpenCL 3" }`, `such as "OpenCL 1.2"`},
		{`{ "CL_DEVICE_OPENCL_C_VERSION": "OpenCL 1.2" }`, `such as "OpenCL C 1.2"`},
		{`{ "CL_DEVICE_NUMERIC_VERSION": { "raw": 12582912, "version": "1.2.0" } }`, "disagree"},
		{`{ "CL_DEVICE_PROFILE": "FULL" }`, "FULL_PROFILE or EMBEDDED_PROFILE"},
		{`{ "CL_DEVICE_OPENCL_C_FEATURES": ["a\nb"] }`, "a name of 1 to 63"},
		{"{\n \"CL_DEVICE_TYPE\": 4,\n}", "line 3 is not valid JSON"},
		{`{ "CL_DEVICE_TYPE": 4 }, "CL_DEVICE_NAME": "a" }`, "follows the closing brace"},
		{"{ “CL_DEVICE_TYPE”: 4 }", "U+201C"},
		{edited(t, `SIZE" : 256`, `SIZE" : 1K`+"\n"), "line 1 is not valid JSON"},
		{clinfo + clinfo, "more than one output"},
		{edited(t, `SIZE" : 256`, `SIZE" : 1K`), `CL_DEVICE_MAX_WORK_GROUP_SIZE: expected a whole number`},
		{edited(t, `SIZE" : 256,`, `SIZE" : 256`), "line 1 is not valid JSON"},
		{edited(t, `SIZE" : 256`, `SIZE" : 256`+"1 warning generated.\n"), "a driver's messages"},
		{edited(t, `cl_khr_fp64`, "cl_khr_fpwarning\n64"), "a driver's messages"},
		{`{ "a": ` + strings.Repeat("[", 1<<20), "exceeded max depth"},
		{`{ "devices": [` + strings.Repeat("{},", maxDevices) + `{}] }`, "over 1024 devices"},
	} {
		_, err := parse([]byte(c[0]), "", "file.json")
		assert.ErrorContains(t, err, c[1], "%.200s", c[0])
	}
}

func TestAWholeDeviceMayHaveTheQueriesOfALaterVersion(t *testing.T) {
	d, err := Read("3.0")
	require.NoError(t, err)
	with := func(key string) string {
		return strings.Replace(Format([]Platform{PlatformOf(d)}), `"CL_DEVICE_NAME"`, `"`+key+`": 1, "CL_DEVICE_NAME"`, 1)
	}
	assert.Equal(t, d, mustParse(t, with("CL_DEVICE_MAX_NOVELTIES")))
	_, err = parse([]byte(with("CL_DEVICE_MAX_SAMPLER")), "", "")
	assert.ErrorContains(t, err, "did you mean CL_DEVICE_MAX_SAMPLERS?")
}

func TestChoosing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a#1.json")
	require.NoError(t, os.WriteFile(path, []byte(`{ "platforms": [{ "CL_PLATFORM_NAME": "One" }, { "CL_PLATFORM_NAME": "Two" }], "devices": [
		{ "online": [{ "CL_DEVICE_NAME": "X 3090" }, { "CL_DEVICE_NAME": "X 3090 Ti" }] },
		{ "online": [{ "CL_DEVICE_NAME": "gfx7", "CL_DEVICE_BOARD_NAME_AMD": "Board #8/../640" }] }] }`), 0o600))
	for choice, want := range map[string]string{"0": "X 3090", "2": "gfx7", "x 3090": "X 3090", "ti": "X 3090 Ti", "two": "gfx7", "640": "gfx7", "#8/../6": "gfx7"} {
		d, err := Read(Absolute(path + "#" + choice))
		require.NoError(t, err, choice)
		assert.Equal(t, want, d.Label, choice)
		assert.Equal(t, map[bool]string{true: "Two", false: "One"}[want == "gfx7"], valuesOf(d)["CL_PLATFORM_NAME"])
	}
	for ending, want := range map[string]string{"": "it holds 3 devices", "#3090": `2 of its devices match "3090"`, "#7": `none of its devices matches "7"`} {
		_, err := Read(path + ending)
		require.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, "as in a#1.json#0:\n  #0  X 3090, One\n  #1  X 3090 Ti, One\n  #2  gfx7, Board #8/../640, Two")
	}
}

func TestBuiltInNames(t *testing.T) {
	const atomics = "cl_khr_local_int32_base_atomics"
	for name, want := range map[string]struct {
		label, language   string
		allocation, local uint64
		hasAtomics        bool
	}{
		"1.1":          {"OpenCL 1.1 minimum", "1.1", 128 << 20, 32 << 10, true},
		"1.2":          {"OpenCL 1.2 minimum", "1.2", 128 << 20, 32 << 10, true},
		"1.2-full":     {"OpenCL 1.2 minimum", "1.2", 128 << 20, 32 << 10, true},
		"3.0":          {"OpenCL 3.0 minimum", "1.2", 32 << 20, 32 << 10, true},
		"1.1-embedded": {"OpenCL 1.1 embedded minimum", "1.1", 1 << 20, 1 << 10, false},
		"1.2-Embedded": {"OpenCL 1.2 embedded minimum", "1.2", 1 << 20, 1 << 10, false},
		"3.0-embedded": {"OpenCL 3.0 embedded minimum", "1.2", 32 << 20, 1 << 10, true},
	} {
		d, err := Read(name)
		require.NoError(t, err)
		values := valuesOf(d)
		assert.Equal(t, want.label, d.Label)
		assert.Subset(t, values, map[string]any{
			"CL_PLATFORM_VERSION": want.label, "CL_DEVICE_VERSION": want.label, "CL_DEVICE_OPENCL_C_VERSION": "OpenCL C " + want.language + " ",
			"CL_DEVICE_MAX_MEM_ALLOC_SIZE": numbers(want.allocation), "CL_DEVICE_LOCAL_MEM_SIZE": numbers(want.local),
			"CL_DEVICE_MAX_WORK_GROUP_SIZE": numbers(1), "CL_DEVICE_IMAGE_SUPPORT": numbers(0),
		}, name)
		assert.NotContains(t, values, "CL_DEVICE_TYPE")
		extensions, _ := values["CL_DEVICE_EXTENSIONS"].(string)
		assert.Equal(t, want.hasAtomics, strings.Contains(extensions, atomics), name)
		assert.Equal(t, name, Absolute(name))
		assert.Equal(t, d, mustParse(t, Format([]Platform{PlatformOf(d)})))
	}
}

func TestQueriesHaveTheRegistrysNumbers(t *testing.T) {
	var unregistered []string
	for _, q := range append(structuredQueries, queries...) {
		if constant := cl.Constants.Find(uint64(q.number)); constant == nil {
			unregistered = append(unregistered, q.name)
		} else {
			assert.Equal(t, constant.Name(), q.name)
		}
		plain, _ := find(q.name)
		assert.NotNil(t, plain, q.name)
	}
	assert.Equal(t, []string{
		"CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV", "CL_DEVICE_PCI_BUS_ID_NV", "CL_DEVICE_PCI_SLOT_ID_NV", "CL_DEVICE_PCI_DOMAIN_ID_NV",
		"CL_DEVICE_MAX_REAL_TIME_COMPUTE_QUEUES_AMD", "CL_DEVICE_MAX_REAL_TIME_COMPUTE_UNITS_AMD",
	}, unregistered)
}

func TestRecordsOfOddAnswersAreValidJSON(t *testing.T) {
	for _, length := range []int{0, 1, 4, 8, 24, 68, 69} {
		ask := func(query uint32) ([]byte, bool) {
			if query == cl.DeviceVersion {
				return []byte("OpenCL 3.1 \x00"), true
			}
			return []byte(strings.Repeat("\"\n\xff\\", 20)[:length]), true
		}
		text := Format([]Platform{{RecordPlatform(ask), []Record{RecordDevice(ask)}}})
		assert.True(t, json.Valid([]byte(text)), text)
	}
}

// FuzzParse checks that the library can decode whatever is read, and that it can be written and read again.
func FuzzParse(f *testing.F) {
	f.Add(clinfo)
	f.Add(`{ "platforms" : [, { "CL_PLATFORM_NAME" : <a>, "CL_DEVICE_OPENCL_C_FEATURES" : ["a"]` + "b\n } ] }")
	f.Fuzz(func(t *testing.T, text string) {
		d, err := parse([]byte(text), "", "file.json")
		if err != nil {
			return
		}
		decoded, err := description.Decode(d.Encode())
		require.NoError(t, err)
		assert.Equal(t, d.Encode(), decoded.Encode())
		assert.Equal(t, d.Answers, mustParse(t, Format([]Platform{PlatformOf(d)})).Answers)
	})
}
