//go:build linux

package normalise

import (
	"strings"
	"testing"

	"clmux/tests/harness"
)

func TestObjectsShowTheListsThatTheyWereMadeWith(t *testing.T) {
	secondTable, managed, claimsMore := ofVersion("fake", "1.2"), ofVersion("fake", "1.2"), ofVersion("fake", "1.2")
	secondTable.SecondTable, managed.ICD, claimsMore.Version = true, harness.ICD2Bare, "3.0"
	stubbed := ofVersion("fake", "2.1")
	stubbed.Suffix = harness.None
	for _, c := range []struct {
		name           string
		driver         harness.Driver
		options, cases string
	}{
		{"1.0", ofVersion("fake", "1.0"), "", "reused-addresses stress"},
		{"1.0, scattered", ofVersion("fake", "1.0"), "SCATTERS", "retains kept-queue million stress"},
		{"1.2", ofVersion("fake", "1.2"), "", "reused-addresses stress"},
		{"1.2, scattered", ofVersion("fake", "1.2"), "SCATTERS", "retains kept-buffer kept-queue million stress"},
		{"1.2 that hides references", ofVersion("fake", "1.2"), "SCATTERS HIDES", "kept-queue"},
		{"1.1 with the extension", ofVersion("fake", "1.1"), "EXTENSION", "reused-addresses made-by-extensions"},
		{"1.2 with the extension", ofVersion("fake", "1.2"), "EXTENSION", "reused-addresses made-by-extensions"},
		{"2.1, which takes lists itself", ofVersion("fake", "2.1"), "EXTENSION", "reused-addresses made-by-extensions kept-queue"},
		{"a stub for the core function", stubbed, "EXTENSION STUB", "extension-only"},
		{"a second table", secondTable, "", "reused-addresses kept-buffer"},
		{"cl_khr_icd 2.0", managed, "EXTENSION", "reused-addresses made-by-extensions"},
		{"claims more", claimsMore, "", "reused-addresses"},
	} {
		for name := range strings.FieldsSeq(c.cases) {
			t.Run(c.name+"/"+name, func(t *testing.T) {
				s, driver := harness.New(t), c.driver
				driver.Behaviour = "testdata/counting.c"
				s.AddDriver(driver)
				for option := range strings.FieldsSeq(c.options) {
					s.Env["COUNTING_"+option] = "1"
				}
				t.Log(s.Run(harness.Program(t, "testdata/lists.c"), name).Silent().Stdout)
			})
		}
	}
}

func TestAnObjectThatGetsNoRecordIsReleased(t *testing.T) {
	s, driver := harness.New(t), ofVersion("fake", "1.2")
	driver.Behaviour = "testdata/counting.c"
	s.AddDriver(driver)
	s.Run(harness.Program(t, "testdata/shortage.c")).Silent()
}
