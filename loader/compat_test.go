package loader_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/internal/skip"
	"clmux/loader"
	"clmux/registry"
)

// is compiles only if the value has type T.
func is[T any](T) {}

// The released functions, methods and fields. This stops compiling if one goes or changes its type.
var _ = func(c loader.Decision, d loader.Device, y loader.Layer, l loader.Loader, p loader.Platform, s loader.Snapshot) {
	is[func(int, *skip.Error) string](loader.ProbeLine)
	is[func(*icd.Platform, int) []loader.Device](loader.ListDevices)

	is[func([]registry.Entry) []registry.Entry](l.Choose)
	is[func([]registry.Entry) *loader.Snapshot](l.LoadDrivers)
	is[func([]registry.Entry, *cl.Table) []loader.Layer](l.LoadLayers)
	is[func()](l.LogSettings)
	is[func([]registry.Entry, string)](l.Probe)
	is[func() []*icd.Driver](s.Drivers)

	is[[]registry.Entry]([]registry.Entry{c.Entry, y.Entry, p.Entry})
	is[[]uintptr]([]uintptr{d.ID, y.Deinit})
	is[[]*icd.Platform]([]*icd.Platform{p.Platform, s.Default})
	is[*icd.Driver](c.Driver)
	is[time.Duration](c.LoadTime)
	is[registry.Device](d.Device)
	is[bool](d.InAll)
	is[*cl.Table](y.Table)
	is[registry.Settings](l.Settings)
	is[*diag.Log](l.Log)
	is[func(registry.Entry, loader.Stage)](l.OnStage)
	is[func(*loader.Snapshot)](l.OnLoaded)
	is[[]loader.Device](p.Visible)
	is[[]loader.Platform](s.Platforms)
	is[[]loader.Decision](s.Decisions)
}

func TestTheReleasedConstantsKeepTheirValues(t *testing.T) {
	assert.Equal(t, []loader.Stage{"load", "platforms", "devices"}, []loader.Stage{loader.StageLoad, loader.StagePlatforms, loader.StageDevices})
}
