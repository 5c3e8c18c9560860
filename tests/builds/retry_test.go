//go:build linux

package builds

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
	"clmux/tests/harness"
)

func oldDevice(version string) harness.Device {
	return harness.Device{Version: version, Info: map[uint32][]byte{cl.DeviceOpenCLCVersion: harness.Text("OpenCL C " + version + " ")}}
}

var featuresOf20 = strings.Fields(`__opencl_c_3d_image_writes __opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst
	__opencl_c_atomic_scope_device __opencl_c_atomic_scope_all_devices __opencl_c_device_enqueue __opencl_c_generic_address_space __opencl_c_images
	__opencl_c_pipes __opencl_c_program_scope_global_variables __opencl_c_read_write_images __opencl_c_work_group_collective_functions`)

// newDevice has OpenCL C 1.2 and 3.0.
func newDevice(nonUniformGroups uint32, features ...string) harness.Device {
	return harness.Device{Version: "3.0", Info: map[uint32][]byte{
		cl.DeviceOpenCLCAllVersions:         append(namesAndVersions(cl.Version12, "OpenCL C"), namesAndVersions(cl.Version30, "OpenCL C")...),
		cl.DeviceOpenCLCFeatures:            namesAndVersions(cl.Version30, features...),
		cl.DeviceNonUniformWorkGroupSupport: harness.Uint(nonUniformGroups),
	}}
}

func TestARefusedBuildIsTriedWithATrueEquivalent(t *testing.T) {
	t.Parallel()
	type devices = []harness.Device
	const none = "none"
	for name, c := range map[string]struct {
		devices                  devices
		given, refused, wantUsed string
	}{
		"3.0 on 1.2":             {devices{oldDevice("1.2")}, "-DA=1 -cl-std=CL3.0 -cl-mad-enable", "CL3.0", "-DA=1 -cl-std=CL1.2 -cl-mad-enable"},
		"3.0 on 2.0":             {devices{oldDevice("2.0")}, "-cl-std=CL1.1 -cl-std=CL3.0", "CL3.0", "-cl-std=CL2.0"},
		"3.0 on 2.0 and 1.2":     {devices{oldDevice("2.0"), oldDevice("1.2")}, "-cl-std=CL3.0", "CL3.0", "-cl-std=CL1.2"},
		"3.0 on 1.1":             {devices{oldDevice("1.1")}, "-cl-std=CL3.0", "CL3.0", none},
		"3.0 that is listed":     {devices{newDevice(0)}, "-cl-std=CL3.0", "CL3.0", none},
		"2.0 on 1.2":             {devices{oldDevice("1.2")}, "-cl-std=CL2.0", "CL2.0", none},
		"2.0 with every feature": {devices{newDevice(1, featuresOf20...)}, "-cl-std=CL2.0", "CL2.0", "-cl-std=CL3.0"},
		"2.0 on a lesser second": {devices{newDevice(1, featuresOf20...), newDevice(1)}, "-cl-std=CL2.0", "CL2.0", none},
		"2.0 with uniform groups": {
			devices{newDevice(0, featuresOf20...)}, "-cl-std=CL2.0", "CL2.0", none,
		},
		"C++":                  {devices{oldDevice("1.2")}, "-cl-std=CLC++ -w", "CLC++", none},
		"a newer permission":   {devices{oldDevice("1.2")}, "-cl-no-subgroup-ifp -cl-fast-relaxed-math", "ifp", "-cl-fast-relaxed-math"},
		"one beside a version": {devices{oldDevice("1.2")}, "-cl-std=CL2.0 -cl-no-subgroup-ifp", "ifp", "-cl-std=CL2.0"},
		"a common permission":  {devices{oldDevice("1.2")}, `-DT="a -cl-mad-enable" -cl-no-signed-zeros`, "zeros", `-DT="a -cl-mad-enable"`},
		"one with a macro":     {devices{oldDevice("1.2")}, "-cl-fast-relaxed-math", "-cl-fast", "-D__FAST_RELAXED_MATH__=1"},
		"groups anyway":        {devices{oldDevice("1.2")}, "-cl-uniform-work-group-size -w", "uniform", "-w"},
		"groups as a promise":  {devices{oldDevice("2.0")}, "-cl-uniform-work-group-size", "uniform", none},
		"a change of results":  {devices{oldDevice("1.2")}, "-cl-fp32-correctly-rounded-divide-sqrt", "fp32", none},
		"a vendor's own":       {devices{oldDevice("1.2")}, "-cl-nv-verbose", "-cl-nv", none},
		"a longer option name": {devices{oldDevice("1.2")}, "-cl-mad-enabled", "-cl-mad", none},
	} {
		t.Run(name, func(t *testing.T) {
			s := onCompiler(t, c.devices...)
			s.Env["COMPILER_REFUSES"] = c.refused
			for _, step := range []string{"build", "compile"} {
				steps := []string{"callback", step + "=" + c.given, "show"}
				got := s.run(steps...)
				if c.wantUsed == none {
					assert.Equal(t, s.with("CLMUX_TRANSLATE", "0", steps...).Stdout, got.Stdout)
					continue
				}
				assert.Equal(t, []string{"refuses " + c.given, "compiles " + c.wantUsed}, got.builds)
				assert.Equal(t, s.with("COMPILER_REFUSES", "", steps...).seen, got.seen, "as on a driver that takes the options")
			}
		})
	}
}

func TestNoFeatureOf20MayBeMissing(t *testing.T) {
	t.Parallel()
	for i, feature := range featuresOf20 {
		t.Run(feature, func(t *testing.T) {
			s := onCompiler(t, newDevice(1, slices.Delete(slices.Clone(featuresOf20), i, i+1)...))
			assert.Equal(t, []string{"-43"}, s.with("COMPILER_REFUSES", "CL2.0", "build=-cl-std=CL2.0").Lines("result: "))
		})
	}
}

func TestASourceThatMayTestFeaturesGetsTheirMacros(t *testing.T) {
	doubles := oldDevice("1.2")
	doubles.Extensions, doubles.Info[cl.DeviceImageSupport] = "cl_khr_fp64", harness.Uint(1)
	s := onCompiler(t, doubles, oldDevice("1.2"))
	s.Env["COMPILER_REFUSES"] = "CL3.0"
	for _, source := range []string{"#ifdef __opencl_c_fp64", "#include <a.h>"} {
		s.Env["SOURCE"] = source
		assert.Equal(t, "compiles -cl-std=CL1.2 -D__opencl_c_fp64=1 -D__opencl_c_images=1 -D__opencl_c_int64=1", s.run("device=0", build30).builds[1])
		assert.Equal(t, "compiles -cl-std=CL1.2 -D__opencl_c_int64=1", s.run("device=1", build30).builds[1])
		assert.Equal(t, "refuses", s.run(build30).kinds(), "the devices differ")
	}
}

func TestOclgrindRunsTheBranchForDoubles(t *testing.T) {
	s := onReal(t, harness.Oclgrind)
	s.Env["SOURCE"] = "#if __opencl_c_fp64 && __opencl_c_images\nkernel void a(global int *out, int factor) { *out = factor * 7.0; }\n#endif"
	assert.Equal(t, []string{"42"}, s.run(build30, "kernel=a", "run").Lines("value: "))
}

func TestWhereARefusalIsFinalCopiesAreTriedFirst(t *testing.T) {
	s, driver := scenario{harness.New(t), t}, compilerOf()
	driver.Name, driver.File = harness.IntelCPU.Platform, "intelocl"
	s.AddDriver(driver)
	s.Env["SOURCE"], s.Env["COMPILER_REMEMBERS"], s.Env["COMPILER_REFUSES"] = "source", "1", "aliasing"
	steps := []string{"callback", "build=-cl-strict-aliasing", "show"}
	assert.Equal(t, s.with("COMPILER_REFUSES", "", steps...).seen, s.run(steps...).seen)
	assert.Equal(t, "compiles", s.run("build=-cl-no-subgroup-ifp").kinds())
	s.Env["SOURCE"] = "mistake"
	assert.Equal(t, s.with("CLMUX_TRANSLATE", "0", steps...).seen, s.run(steps...).seen)
}

func refusing30(t *testing.T) scenario {
	s := onCompiler(t, oldDevice("1.2"), oldDevice("1.2"))
	s.Env["COMPILER_REFUSES"] = "CL3.0 -cl-finite-math-only"
	return s
}

const build30 = "build=-cl-std=CL3.0"

func TestWhatCannotBeMendedIsAsWithoutTranslation(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		env   map[string]string
		steps []string
	}{
		"a source that needs the version": {map[string]string{"SOURCE": "modern"}, []string{"callback", build30, "show"}},
		"the same, with one code":         {map[string]string{"SOURCE": "modern", "COMPILER_IS_VAGUE": "1"}, []string{"callback", build30, "show"}},
		"a second bad option":             {map[string]string{"COMPILER_REFUSES": "CL3.0 -x"}, []string{"callback", build30 + " -x", "show"}},
		"a callback that has run":         {map[string]string{"COMPILER_CALLS": "elsewhere"}, []string{"callback", build30, "show"}},
		"a link's that has run":           {map[string]string{"COMPILER_CALLS": "elsewhere"}, []string{"compile", "callback", "link=-cl-finite-math-only"}},
		"a callback that releases":        {map[string]string{"SOURCE": "mistake"}, []string{"callback=release", "build=-cl-mad-enable"}},
		"a link that fails anyway":        {map[string]string{"SOURCE": "undefined"}, []string{"compile", "callback", "link=-cl-finite-math-only"}},
		"a link with another fault":       {map[string]string{"SOURCE": "undefined"}, []string{"compile", "callback", "link=-cl-no-signed-zeros"}},
		"a build in the background":       {map[string]string{"COMPILER_CALLS": "later"}, []string{"callback", "build=-cl-mad-enable", "show"}},
		"a build that works":              {map[string]string{"COMPILER_REFUSES": ""}, []string{"callback", build30, "show"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := refusing30(t)
			for variable, value := range c.env {
				s.Env[variable] = value
			}
			assert.Equal(t, s.with("CLMUX_TRANSLATE", "0", c.steps...).seen, s.run(c.steps...).seen)
		})
	}
}

func TestOneCodeForBothFaultsIsToldApartByATrial(t *testing.T) {
	s := refusing30(t)
	s.Env["COMPILER_IS_VAGUE"] = "1"
	assert.Equal(t, []string{"0", "0"}, s.run(build30, "link=-cl-finite-math-only").Lines("result: "))
	// This driver takes the version without listing it, so the source is at fault.
	s.Env["COMPILER_REFUSES"], s.Env["SOURCE"] = "", "mistake"
	assert.Equal(t, []string{"compiles -cl-std=CL3.0", "compiles -cl-std=CL3.0"}, s.run(build30).builds)
	assert.Equal(t, []string{"compiles -cl-mad-enable"}, s.run("build=-cl-mad-enable").builds)
}

func TestAProgramAlwaysReadsBackItsLatestOptions(t *testing.T) {
	t.Parallel()
	for _, steps := range [][]string{
		{"show", build30, "show", "build=-cl-std=CL1.2", "show"},
		{build30, "callback", "build=-w", "show"},
		{build30, "create", "show", "build", "show"},
		{build30, "from-binary", "show"},
		{build30, "setenv=COMPILER_CALLS=elsewhere", "callback", "build=-w"},
		{"retain", build30, "retain", "release", "release", "show"},
		{build30, "kernel=a", "release", "show"},
		{build30, "kernel=a", "build=-w", "show"},
		{"device=0", build30 + " -DA", "device=1", build30 + " -DLONGER_THAN_A_WORD", "show", "build=-w", "show"},
		{"compile=-cl-std=CL3.0", "callback", "link=-cl-finite-math-only", "show"},
		{"callback=release", build30},
	} {
		t.Run(strings.Join(steps, " "), func(t *testing.T) {
			s := refusing30(t)
			assert.Equal(t, s.with("COMPILER_REFUSES", "", steps...).seen, s.run(steps...).seen)
		})
	}
}

func TestAnyKernelKeepsTheOptionsOfAReleasedProgram(t *testing.T) {
	for _, kernels := range [][]string{
		{"kernel=a"},
		{"kernel=a", "share", "release-first"},
		{"kernel=a", "clone", "release-first"},
		{"all-kernels", "release-first"},
	} {
		t.Run(strings.Join(kernels, " "), func(t *testing.T) {
			s := refusing30(t)
			s.Env["COMPILER_IS_QUIET"] = "1"
			steps := slices.Concat([]string{build30}, kernels, []string{"release", "others=-cl-std=CL3.0", "show"})
			assert.Equal(t, s.with("COMPILER_REFUSES", "", steps...).seen, s.run(steps...).seen)
		})
	}
}

func TestRetriesOnManyThreadsLeakNothing(t *testing.T) {
	s := refusing30(t)
	s.Env["COMPILER_IS_QUIET"] = "1"
	assert.Less(t, s.run("threads=-cl-std=CL3.0", "growth=-cl-std=CL3.0").Figure("growth"), 100)
}

func TestTheLogShowsARetry(t *testing.T) {
	assert.Contains(t, refusing30(t).with("CLMUX_DEBUG", "errors", build30).Stderr,
		`clBuildProgram: the driver refused the options "-cl-std=CL3.0", so clmux used "-cl-std=CL1.2"`)
}

func TestRealDriversRunWhatTheyRefuseAsGiven(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		driver harness.RealDriver
		steps  []string
	}{
		{harness.Oclgrind, []string{"build=-DVALUE=7 -cl-std=CL3.0"}},
		{harness.Rusticl, []string{"build=-DVALUE=7 -cl-no-subgroup-ifp"}},
		{harness.Clover, []string{"build=-DVALUE=7 -cl-no-subgroup-ifp"}},
		{harness.PoCL, []string{"compile=-DVALUE=7", "link=-cl-finite-math-only"}},
		{harness.IntelCPU, []string{"build=-DVALUE=7 -cl-strict-aliasing"}},
	} {
		t.Run(c.driver.Name, func(t *testing.T) {
			if c.driver.Name == harness.IntelCPU.Name {
				harness.Slow(t)
			}
			s, steps := onReal(t, c.driver), append([]string{"callback"}, c.steps...)
			assert.NotEqual(t, "0", s.with("CLMUX_TRANSLATE", "0", steps...).Lines("result: ")[len(c.steps)-1])
			got := s.run(append(steps, "show", "kernel=a", "run")...)
			_, given, _ := strings.Cut(c.steps[len(c.steps)-1], "=")
			assert.Equal(t, given, got.Lines("options: ")[len(c.steps)])
			assert.Len(t, got.Lines("callback: "), len(c.steps))
			assert.Equal(t, []string{"42"}, got.Lines("value: "))
		})
	}
}
