package compiler

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func expand(patterns string) (all []string) {
	list := names{patterns: patterns}
	for name := list.next(); name != ""; name = list.next() {
		all = append(all, strings.Clone(name))
	}
	return all
}

func TestBracesHoldAlternatives(t *testing.T) {
	assert.Equal(t, []string{"a", "b_x", "b1_x", "b_y", "b1_y", "c"}, expand(" a b{,1}_{x,y}\nc "))
}

func TestEveryNameInTheTablesIsAWholeIdentifier(t *testing.T) {
	for line := range strings.Lines(optionalTypes + "\n" + optionalFunctions + "\n" + featureFunctions + "\n" + unlistedMacros) {
		for _, name := range expand(strings.Replace(line, ":", "", 1)) {
			assert.True(t, isIdentifier(name), name)
			assert.Less(t, len(name), len(names{}.room), name)
		}
	}
}

func TestALineOfALogNamesWhatIsLacked(t *testing.T) {
	for text, want := range map[string]string{
		"<kernel>:3:5: error: unknown type name 'device_lacks_cl_khr_fp64_for_double4'":                  "cl_khr_fp64 double4",
		"error: /a.cl:3:5 <Spelling=/a.cl:9:1>: use of undeclared identifier 'device_lacks___a_for_b_c'": "__a b_c",
		"1:3:5: error: declaring variable of type '__private half[4]' is not allowed":                    "cl_khr_fp16 half",
		"1:3:5: error: loading directly from pointer to type '__global half' requires cl_khr_fp16.":      "cl_khr_fp16 half",
		"1:3:5: warning: unused function 'device_lacks_cl_khr_subgroups_for_sub_group_all'":              " ",
		"1:3:5: error: use of undeclared identifier 'half_way'":                                          " ",
		"#define double device_lacks_cl_khr_fp64_for_double":                                             " ",
	} {
		lacked, used := lackIn(text)
		assert.Equal(t, want, lacked+" "+used, text)
	}
}

func TestALineIsInTheKernelAroundIt(t *testing.T) {
	lines := []struct{ text, kernel string }{
		{"#define OPEN kernel void no( \\", ""},
		{"  {", ""},
		{"float helper(float x) { /* kernel void no() { */", ""},
		{"}", ""},
		{"__kernel __attribute__((reqd_work_group_size(1, 1, 1)))", "first"},
		{"void first(global float *p,", "first"},
		{"  int n) { // }", "first"},
		{`  if (n) { printf("}\"%c", '}'); }`, "first"},
		{"}", "first"},
		{"typedef float real;", ""},
		{"kernel void a() {} kernel void b() {}", ""},
		{"kernel void last() { /* unfinished", "last"},
	}
	var source string
	for _, line := range lines {
		source += line.text + "\n"
	}
	start := 0
	for _, line := range lines {
		assert.Equal(t, line.kernel, kernelIn(source, start, start+len(line.text)), line.text)
		start += len(line.text) + 1
	}
}

func TestOnlyTheSourcesLinesAreRenumbered(t *testing.T) {
	const log = "In file included from input.cl:1001:\n./b.h:1020:3: error: y\ninput.cl:40:9: note: z\n\x00"
	assert.Equal(t, "In file included from input.cl:1:\n./b.h:1020:3: error: y\ninput.cl:40:9: note: z\n\x00",
		string(renumber([]byte(log), "input.cl", 1000)))
}
