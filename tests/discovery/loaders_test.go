package discovery_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/tests/harness"
)

var loaderNames = []string{"libOpenCL.so.1", "libOpenCL.so", "libOpenCL-1a2b3c.so.1.0.0", "libvendor.so"}

func TestADriverLoadsWhateverItIsCalled(t *testing.T) {
	for _, name := range loaderNames {
		for kind, flags := range map[string][]string{
			"as clvk is linked":       {"-Wl,-Bsymbolic"},
			"reads the registrations": {"testdata/mentions.c"},
		} {
			t.Run(name+" "+kind, func(t *testing.T) {
				s := harness.New(t)
				d := driver{Name: "vendor", Exports: harness.ExportAPIOnly, Flags: append(flags, "-Wl,-soname,"+name)}
				s.Register("vendor", harness.Native().Driver(t, s.Path("opt", name), d).Path)
				s.AddDriver(driver{Name: "z"})
				sweep := s.Sweep()
				assert.Len(t, sweep, 2)
				assert.Empty(t, sweep.Except(harness.Intact))
			})
		}
	}
}

func TestAnOldLoaderIsSkippedWhateverItIsCalled(t *testing.T) {
	for _, name := range loaderNames {
		t.Run(name, func(t *testing.T) {
			s := harness.New(t)
			s.Write(badFile, s.Copy(harness.Native().Shared(t, "testdata/old_loader.c", "-Wl,-soname,"+name), "toolkit/"+name))
			assert.Equal(t, []string{"-1001"}, s.List().Lines("status "), "alone, it is no driver without cl_khr_icd either")
			assert.Equal(t, "a loader", requireSkipped(t, s).Reason)
		})
	}
}

func TestALibraryThatOnlyLinksALoaderIsNoDriver(t *testing.T) {
	s, cc := harness.New(t), harness.Native()
	loader := s.Copy(cc.Shared(t, "testdata/old_loader.c", "-Wl,-soname,libtoolkit.so"), "lib/libtoolkit.so")
	s.Write(badFile, cc.Shared(t, harness.FakeSource("broken.c"), "-Wl,--no-as-needed", loader))
	assert.Equal(t, "not a driver", requireSkipped(t, s).Reason)
}
