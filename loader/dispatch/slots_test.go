//go:build linux

package dispatch_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
	"clmux/tests/harness"
)

func TestOnlyAnOldDriversObjectsGoThroughStubs(t *testing.T) {
	for _, c := range []struct {
		version, translates string
		isAmended           bool
	}{{"2.2", "1", true}, {"2.2", "0", false}, {"3.0", "1", false}} {
		l := loaded(t, variables{"CLMUX_TRANSLATE": c.translates}, harness.Driver{Name: "fake", Version: c.version})
		vendor := l.vendorOf(l.DefaultPlatform())
		for _, slot := range []cl.Slot{cl.CreateBuffer, cl.ReleaseCommandQueue, cl.GetMemObjectInfo, cl.GetEventInfo, cl.GetSupportedImageFormats} {
			want := vendor.Functions[slot]
			if c.isAmended {
				want = translated
			}
			assert.Equal(t, want, vendor.CachedFunction(slot), "%v of %+v", slot, c)
		}
	}
}
