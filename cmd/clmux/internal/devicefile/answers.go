package devicefile

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"clmux/internal/cl"
	"clmux/internal/description"
)

// answers returns the device's answers in the order of their queries.
func (d device) answers() ([]description.Answer, error) {
	plain, structured := map[uint32]description.Answer{}, map[uint32]description.Answer{}
	var unknown []string
	for _, m := range d {
		q, isStructured := find(m.key)
		// clinfo asks this of a small kernel. Before OpenCL 3.0, the device has no such query of its own.
		isOfKernel := m.key == "CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE"
		if isOfKernel {
			q, _ = find("CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE")
		}
		if q == nil {
			unknown = append(unknown, m.key)
			continue
		}
		// A device without a compiler may give no version of OpenCL C.
		if isFailure(m.value) || q.form == language && m.value == "" {
			continue
		}
		read, into := q.read, plain
		if isStructured {
			read, into = q.readStructured, structured
		} else if isOfKernel {
			into = structured
		}
		answer, err := read(m.value)
		if err != nil && isOfKernel { // It is a note of any form if the kernel could not be built.
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", m.key, err)
		}
		if earlier, isRepeated := into[q.number]; isRepeated && !reflect.DeepEqual(earlier, answer) {
			return nil, fmt.Errorf("%s is given twice, with different values", m.key)
		}
		into[q.number] = answer
	}
	maps.Copy(structured, plain)
	answers := slices.SortedFunc(maps.Values(structured), func(a, b description.Answer) int { return cmp.Compare(a.Query, b.Query) })
	for _, key := range unknown {
		if err := checkUnknown(key, len(answers)); err != nil {
			return nil, err
		}
	}
	restoreLanguages(answers)
	return answers, nil
}

var failure = regexp.MustCompile(`^<\w+:\d+: .* : (error -?\d+|size mismatch .*)>$`)

// isFailure reports whether a value is clinfo's note that the driver gave no answer.
func isFailure(value any) bool {
	note, _ := value.(string)
	return failure.MatchString(note)
}

var (
	// unusedKey matches what clinfo writes and no description needs: other parts of its output, extensions' queries, and
	// the core queries that are not in queries.
	unusedKey = regexp.MustCompile(`^(icd_loader|offline|CL_DRIVER_UUID|` +
		`CL_(DEVICE|PLATFORM|DRIVER)_\w+_(KHR|KHR_1x|EXT|ALTERA|AMD|ARM|IMG|INTEL|NV|QCOM)|` +
		`CL_DEVICE_(PARTITION_(PROPERTIES|AFFINITY_DOMAIN|TYPE)|SPIR_VERSIONS|SPIRV_\w+|UUID|LUID|LUID_VALID|NODE_MASK|INTEGER_DOT_PRODUCT_ACCELERATION_\w+))$`)
	notUpper = regexp.MustCompile(`[^A-Z0-9]+`)
)

// checkUnknown returns an error for a key that a person has mistyped. A later clinfo may write keys that are unknown today.
func checkUnknown(key string, answers int) error {
	const (
		mostTypos = 2
		// clinfo gets more answers than this from any device.
		wholeDevice = 40
	)
	typed := notUpper.ReplaceAllString(strings.ToUpper(fmt.Sprintf("%.80s", key)), "_")
	meant, fewest := "", mostTypos+1
	for _, q := range slices.Concat(queries, structuredQueries, []query{{name: hostQueueProperties}}) {
		typos := 0
		if "CL_DEVICE_"+typed != q.name {
			typos = levenshtein.Distance(typed, q.name, nil)
		}
		if typos < fewest {
			meant, fewest = q.name, typos
		}
	}
	if meant != "" {
		return fmt.Errorf("unknown key %s; did you mean %s?", excerpt(key), meant)
	}
	if unusedKey.MatchString(key) || answers >= wholeDevice && strings.HasPrefix(key, "CL_") {
		return nil
	}
	return fmt.Errorf("unknown key %s; the keys are the names of queries, such as CL_DEVICE_NAME, as \"clinfo --json\" writes them", excerpt(key))
}

// restoreLanguages completes a list of one version of OpenCL C. Tools such as jq keep only the last of the repeated key,
// and every compiler also takes the versions that CL_DEVICE_OPENCL_C_VERSION is compatible with.
func restoreLanguages(answers []description.Answer) {
	compatible := cl.Version12
	for i, a := range answers {
		if a.Name == "CL_DEVICE_OPENCL_C_VERSION" {
			compatible, _ = cl.VersionAfter(a.Text, languagePrefix)
		}
		if a.Name != "CL_DEVICE_OPENCL_C_ALL_VERSIONS" || len(a.Numbers) != 1 {
			continue
		}
		for _, older := range []cl.Version{cl.Version20, cl.Version12, cl.Version11, cl.Version10} {
			if older <= compatible && uint64(older) < a.Numbers[0] {
				a.Numbers, a.Text = slices.Insert(a.Numbers, 0, uint64(older)), languageName+"\n"+a.Text
			}
		}
		answers[i] = a
	}
}
