package harness

import (
	"maps"
	"os"
	"path/filepath"
	"testing"
)

// RealDriver is a CPU driver from Debian or conda-forge.
type RealDriver struct {
	Name     string // of its .icd file, without the ending
	Platform string // CL_PLATFORM_NAME
	file     string // a glob for its library
	conda    string // the variable that names the conda environment in which file is
	byPath   bool   // the dynamic linker does not search its folder
	env      map[string]string
}

// Debian's drivers.
var (
	PoCL     = RealDriver{Name: "pocl", Platform: "Portable Computing Language", file: "/usr/lib/*/libpocl.so.2"}
	Rusticl  = RealDriver{Name: "rusticl", Platform: "rusticl", file: "/usr/lib/*/libRusticlOpenCL.so.1", env: map[string]string{"RUSTICL_ENABLE": "llvmpipe"}}
	Clover   = RealDriver{Name: "mesa", Platform: "Clover", file: "/usr/lib/*/libMesaOpenCL.so.1", env: map[string]string{"LP_CL": "1"}}
	Oclgrind = RealDriver{Name: "oclgrind", Platform: "Oclgrind", file: "/usr/lib/oclgrind/liboclgrind-rt-icd.so", byPath: true}

	RealDrivers = []RealDriver{PoCL, Rusticl, Clover, Oclgrind}
)

// conda-forge's drivers, which make test-slow installs. Each must be the only driver in its process.
var (
	CondaPoCL = RealDriver{Name: "pocl7", Platform: PoCL.Platform, file: "lib/libpocl.so.2", conda: "CLMUX_TEST_CONDA", byPath: true}
	IntelCPU  = RealDriver{Name: "intel", Platform: "Intel(R) OpenCL", file: "lib/intel-ocl-cpu/libintelocl.so", conda: "CLMUX_TEST_CONDA_INTEL", byPath: true}
)

// CondaEnvironment returns the real path of the environment that a variable names, or calls Missing.
func CondaEnvironment(t testing.TB, variable string) string {
	t.Helper()
	prefix := os.Getenv(variable)
	if prefix == "" {
		Missing(t, "the conda environment that make test-slow names in "+variable)
	}
	return must(filepath.EvalSymlinks(NeedFile(t, prefix)))
}

// RealLibrary sets the variables that a driver needs to show its CPU device, and
// returns what its .icd file would hold. It calls Missing if the driver is not installed.
func (s *Scenario) RealLibrary(d RealDriver) string {
	s.t.Helper()
	if os.Getenv("CLMUX_TEST_CC") != "" {
		s.t.Skip("real drivers are installed for this machine's architecture and libc only")
	}
	if d.conda != "" {
		d.file = filepath.Join(CondaEnvironment(s.t, d.conda), d.file)
	}
	library := NeedFile(s.t, d.file)
	maps.Copy(s.Env, d.env)
	// Compiled kernels are kept between runs.
	s.Env["POCL_CACHE_DIR"] = filepath.Join(cacheDir(), "pocl")
	if d.byPath {
		return library
	}
	return filepath.Base(library)
}

// AddReal registers real drivers in the system's folder.
func (s *Scenario) AddReal(drivers ...RealDriver) {
	s.t.Helper()
	for _, d := range drivers {
		s.Register(d.Name, s.RealLibrary(d))
	}
}
