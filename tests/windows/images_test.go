//go:build linux

package windows

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/peimage/petest"
	"clmux/tests/wine"
)

// The images hold no code, so one that suits the process fails later, for another reason.
func TestHybridDriversSuitOnlyWindowsOnArm(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		kinds := []string{"amd64", "arm64", "arm64ec", "arm64x"}
		for _, kind := range kinds {
			s.Write("vendors/"+kind+".icd", wine.Path(s.Write(kind+".dll", string(petest.Image{Kind: kind, IsDLL: true}.Bytes()))))
		}
		s.Env["OPENCL_VENDOR_PATH"] = wine.Path(s.Path("vendors"))

		result := listOn(t, s, system{})

		suitable := map[wine.Arch][]string{"amd64": {"amd64"}, "arm64": {"arm64", "arm64x"}}[s.Arch]
		for _, kind := range kinds {
			switch decision := result.Decision(`\` + kind + ".icd"); {
			case slices.Contains(suitable, kind):
				assert.NotContains(t, []string{"", "wrong architecture"}, decision.Reason, kind)
			case s.Arch == wine.AMD64 && kind != "arm64":
				assert.Regexp(t, "^wrong architecture: .* is for "+kind+", which loads only on Windows on Arm", decision.Reason+": "+decision.Detail)
			default:
				assert.Regexp(t, "^wrong architecture: .* is for 64-bit "+kind+", and this process is "+string(s.Arch), decision.Reason+": "+decision.Detail)
			}
		}
	})
}
