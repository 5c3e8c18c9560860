package registry_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/diag"
	"clmux/internal/skip"
	"clmux/registry"
	"clmux/registry/settings"
)

// is compiles only if the value has type T.
func is[T any](T) {}

// The released functions, methods and fields. This stops compiling if one goes or changes its type.
var _ = func(a registry.Assignment, d registry.Device, e registry.Entry, l registry.Line, b registry.Problem, p registry.Process, s registry.Settings) {
	is[func(string, string) error](registry.CheckValue)
	is[func() registry.Process](registry.CurrentProcess)
	is[func(string) (string, string)](registry.CutComment)
	is[func(registry.Process) []registry.Entry](registry.Drivers)
	is[func(registry.Process) []registry.Entry](registry.Layers)
	is[func([]byte) []string](registry.Lines)
	is[func(registry.Process) registry.Settings](registry.LoadSettings)
	is[func(string) (registry.Pattern, error)](registry.ParsePattern)
	is[func([]byte) []registry.Line](registry.ParseSettings)
	is[func(string) registry.Entry](registry.ReadEntry)
	is[func(string) string](registry.SettingsFile)
	is[func(string) []string](registry.SplitList)
	is[func(string) string](registry.Variable)
	is[func(registry.Process) []string](registry.VendorFolders)

	is[func(registry.DeviceFilter, registry.Device) bool](registry.DeviceFilter.Admits)
	is[func(registry.Entry) []string](registry.Entry.Names)
	is[func(registry.Pattern, string) bool](registry.Pattern.Matches)
	is[func(registry.Pattern, registry.Entry) bool](registry.Pattern.MatchesEntry)
	is[func(registry.Process, string) string](registry.Process.Getenv)
	is[func(registry.Process, string) string](registry.Process.PathVariable)
	is[func(registry.Process) string](registry.Process.SystemFolder)
	is[func(registry.Process) string](registry.Process.UserFolder)

	is[[]string]([]string{
		a.Key, a.Value, a.Origin, d.Name, e.Origin, e.File, e.Library, l.Text, l.Key, l.Value, b.Origin, b.Reason,
		s.Log, s.DefaultPlatform, s.PlatformSort, s.RusticlEnable,
	})
	is[[]bool]([]bool{e.Pinned, p.Privileged, s.Probe, s.Translate, s.AssumeICDExtension, s.LegacyTermination})
	is[int](d.Index)
	is[uint64](d.Type)
	is[[]string](d.Extensions)
	is[*skip.Error](e.Skip)
	is[registry.LineKind](l.Kind)
	is[registry.Pattern](l.Section)
	is[*error](&l.Err)
	is[func(string) (string, bool)](p.LookupEnv)
	is[func() []string](p.Names)
	is[[]registry.Pattern](s.Disable)
	is[[]registry.Pattern](s.Select)
	is[registry.DeviceFilter](s.Devices)
	is[[][]func(registry.Device) bool](s.Devices)
	is[time.Duration](s.ProbeTimeout)
	is[diag.Topics](s.Debug)
	is[map[string]registry.Assignment](s.Sources)
	is[[]registry.Problem](s.Problems)
	is[[8]string](registry.Keys)
}

func TestTheReleasedConstantsKeepTheirValues(t *testing.T) {
	assert.Equal(t, []registry.LineKind{0, 1, 2, 3}, []registry.LineKind{registry.BlankLine, registry.SectionLine, registry.SettingLine, registry.BadLine})
	assert.Equal(t, 10*time.Second, registry.DefaultProbeTimeout)
	assert.Equal(t, 65536, registry.MaxFileSize)
	assert.Subset(t, settings.Keys[:], registry.Keys[:])
}

func TestTheReleasedFunctionsStillAnswer(t *testing.T) {
	require.Error(t, registry.CheckValue("probe", "perhaps"))
	pattern, err := registry.ParsePattern("po*")
	require.NoError(t, err)
	assert.True(t, pattern.MatchesEntry(registry.Entry{File: "pocl.icd"}))
	assert.Equal(t, []registry.Line{{Kind: registry.SettingLine, Text: "probe=1", Key: "probe", Value: "1"}}, registry.ParseSettings([]byte("probe=1")))
	assert.Equal(t, filepath.Join("a", "clmux.conf"), registry.SettingsFile("a"))
	assert.Equal(t, []string{"a", "b"}, registry.SplitList("a, b"))
	assert.Equal(t, "CLMUX_LOG", registry.Variable("log"))
	assert.Equal(t, []string{"a", "b"}, registry.Lines([]byte("a\r\nb")))
	value, comment := registry.CutComment("a # b")
	assert.Equal(t, []string{"a ", "# b"}, []string{value, comment})
}
