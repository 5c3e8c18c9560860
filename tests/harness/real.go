package harness

import (
	"maps"
	"os"
	"path/filepath"
)

// RealDriver is one of Debian's CPU drivers.
type RealDriver struct {
	Name     string // of its .icd file, without the ending
	Platform string // CL_PLATFORM_NAME
	file     string // a glob for its library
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

// RealLibrary sets the variables that a driver needs to show its CPU device, and
// returns what its .icd file would hold. It calls Missing if the driver is not installed.
func (s *Scenario) RealLibrary(d RealDriver) string {
	s.t.Helper()
	if os.Getenv("CLMUX_TEST_CC") != "" {
		s.t.Skip("real drivers are installed for this machine's architecture and libc only")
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
