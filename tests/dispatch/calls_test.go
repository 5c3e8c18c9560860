package dispatch_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
	"clmux/tests/harness"
)

// run runs a scenario of calls.c, which makes its own assertions too.
func run(t *testing.T, s *harness.Scenario, args ...string) harness.Result {
	t.Helper()
	return s.Run(harness.Program(t, "testdata/calls.c"), args...).Silent()
}

func twoDrivers(t *testing.T) *harness.Scenario {
	s := harness.New(t)
	s.AddDriver(driver{Name: "a", Suffix: "AAA", Functions: map[string]string{"clIdentify": "", "clOwnAAA": "", "clOtherBBB": ""}})
	s.AddDriver(driver{Name: "b", Suffix: "BBB", ICD: harness.ICD2Bare, Functions: map[string]string{"clIdentify": "", "clOwnBBB": ""}})
	return s
}

func TestPlatformListingFollowsTheSizeProtocol(t *testing.T) { run(t, twoDrivers(t), "platform_ids") }

func TestWithNoDriverEveryFirstCallReturnsAnError(t *testing.T) {
	run(t, harness.New(t), "no_platform")
}

func TestANullHandleMayBeTheFirstCall(t *testing.T) { run(t, twoDrivers(t), "null_before_any_call") }

func TestListsFindTheirDriver(t *testing.T) { run(t, twoDrivers(t), "lists") }

func TestContextPropertiesFindTheirDriver(t *testing.T) { run(t, twoDrivers(t), "properties") }

func TestExtensionsWithASlotServeEveryDriver(t *testing.T) {
	run(t, twoDrivers(t), "loader_extensions")
}

func TestANullPlatformIsTheDefaultOne(t *testing.T) {
	for _, firstCall := range []string{"device", "context", "look-up"} {
		t.Run(firstCall, func(t *testing.T) {
			s := twoDrivers(t)
			assert.Equal(t, "a\n", run(t, s, "default_platform", firstCall).Stdout)
			s.Env["OCL_ICD_DEFAULT_PLATFORM"] = "1"
			assert.Equal(t, "b\n", run(t, s, "default_platform", firstCall).Stdout)
		})
	}
}

func TestLookUpGoesBySuffixOrByPlatform(t *testing.T) {
	s := twoDrivers(t)
	// Each value names the driver that answers by suffix, for platform a, and for platform b.
	for name, want := range map[string]string{
		"clOwnAAA":    "a a -",
		"clOwnBBB":    "b - b",
		"clOtherBBB":  "- a -",
		"clIdentify":  "- a b",
		"clAbsentAAA": "- - -",
		"AA":          "- - -",
		"":            "- - -",
		// A program could corrupt the loader's state with this.
		"clIcdSetPlatformDispatchDataKHR": "- - -",
	} {
		assert.Equal(t, want, run(t, s, "look_up", name).Stdout, name)
	}
}

func TestLookUpAsksEachDriverOfASuffix(t *testing.T) {
	s := harness.New(t)
	s.AddDriver(driver{Name: "a", Suffix: "MESA"})
	s.AddDriver(driver{Name: "b", Suffix: "MESA", Functions: map[string]string{"clOwnMESA": ""}})
	assert.Equal(t, "b - b", run(t, s, "look_up", "clOwnMESA").Stdout)
}

func TestADriverWithAnEmptySuffixIsAskedLast(t *testing.T) {
	s := harness.New(t)
	s.AddDriver(driver{Name: "a", Info: map[uint32][]byte{cl.PlatformICDSuffix: harness.Text("")}, Functions: map[string]string{"clOwn": "", "clOwnBBB": ""}})
	s.AddDriver(driver{Name: "b", Suffix: "BBB", Functions: map[string]string{"clOwnBBB": ""}})
	assert.Equal(t, "a a -", run(t, s, "look_up", "clOwn").Stdout)
	assert.Equal(t, "b a b", run(t, s, "look_up", "clOwnBBB").Stdout)
}

func TestNoSuffixRevealsTheLoadersOwnFunction(t *testing.T) {
	s := harness.New(t)
	s.AddDriver(driver{Name: "a", Suffix: "KHR", ICD: harness.ICD2})
	s.AddDriver(driver{Name: "b"})
	assert.Equal(t, "- - -", run(t, s, "look_up", "clIcdSetPlatformDispatchDataKHR").Stdout)
}

func TestTheLoaderDescribesItself(t *testing.T) {
	result := run(t, twoDrivers(t), "loader_info")
	assert.Equal(t, []string{"OpenCL 3.1"}, result.Lines("1 "))
	assert.Equal(t, []string{"clmux"}, result.Lines("3 "))
}

func TestDispatchDataStartsWithAPlainTable(t *testing.T) {
	s := harness.New(t)
	s.AddDriver(driver{Name: "a", ICD: harness.ICD2})
	s.AddDriver(driver{Name: "b", ICD: harness.ICD2Bare})
	run(t, s, "dispatch_data")
}

func TestDispatchDataRefusesAPlatformThatIsNotListed(t *testing.T) {
	s := harness.New(t)
	s.AddDriver(driver{Name: "a", ICD: harness.ICD2})
	s.AddDriver(driver{Name: "b", ICD: harness.ICD2})
	s.Env["CLMUX_DEVICES"] = "name:*"
	run(t, s, "unknown_platform")
}

func TestObjectsOfAnUnregisteredDriverAreServed(t *testing.T) {
	s := twoDrivers(t)
	own := s.Driver(driver{Name: "own"})
	run(t, s, "unregistered", own.Path)
	run(t, s, "unregistered", own.Path, "after listing")
}

func TestThreadsMayRaceToATableNotSeenBefore(t *testing.T) {
	s := harness.New(t)
	s.AddDriver(driver{Name: "a", SecondTable: true})
	s.AddDriver(driver{Name: "b", SecondTable: true})
	run(t, s, "threads")
}
