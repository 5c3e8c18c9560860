//go:build linux

package windows

import (
	"debug/pe"
	"encoding/binary"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
	"clmux/tests/wine"
)

const archiveName = "libOpenCL_static.a"

// useTheArchive makes a scenario's programs link the static library, and takes the DLL away.
func useTheArchive(t *testing.T, s *wine.Scenario) {
	if s.Arch == wine.ARM64 {
		t.Skip("there is no static library for Windows on Arm")
	}
	s.CC.Link = []string{s.Arch.Built(t, archiveName)}
	require.NoError(t, os.Remove(s.Path(wine.Programs, "OpenCL.dll")))
}

func TestOnlyTheAPIIsGlobalInTheArchive(t *testing.T) {
	ordinals, err := os.ReadFile("testdata/ordinals.txt")
	require.NoError(t, err)
	want := regexp.MustCompile(`cl\w+`).FindAllString(string(ordinals), -1)
	for _, arch := range []wine.Arch{wine.AMD64, wine.I386} {
		var got []string
		for _, symbol := range arch.Toolchain(t).GlobalSymbols(t, arch.Built(t, archiveName)) {
			name, _, _ := strings.Cut(strings.TrimPrefix(symbol, "_"), "@")
			got = append(got, name)
		}
		assert.Subset(t, got, want, arch)
		for _, name := range got {
			assert.Regexp(t, `^cl[A-Z]`, name, arch)
		}
	}
}

func TestAProgramWithTheArchiveNeedsNoDLL(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		useTheArchive(t, s)
		assert.Equal(t, []string{"-1001"}, s.List().Silent().Lines("status "))
		s.AddDriver(harness.Driver{Name: "fake"})
		assert.Equal(t, []string{"fake"}, s.Platforms())
		s.Run(s.CC.Program(t, "../static/testdata/own_table.c")).Silent()

		program, err := pe.Open(s.CC.Program(t, harness.FakeSource("list.c")))
		require.NoError(t, err)
		defer func() { require.NoError(t, program.Close()) }()
		assert.Nil(t, program.Section(".edata"), "the program exports nothing")
	})
}

// Windows searches a program's whole table for a function, so one wrong entry can break the program's own exceptions.
func TestTheArchivesUnwindEntriesDoNotOverlap(t *testing.T) {
	t.Parallel()
	cc := wine.AMD64.Toolchain(t)
	cc.Link = []string{wine.AMD64.Built(t, archiveName)}
	program, err := pe.Open(cc.Program(t, harness.FakeSource("list.c")))
	require.NoError(t, err)
	defer func() { require.NoError(t, program.Close()) }()
	section := program.Section(".pdata")
	entries := make([]struct{ Start, End, _ uint32 }, section.VirtualSize/12)
	require.NoError(t, binary.Read(section.Open(), binary.LittleEndian, entries))
	require.Greater(t, len(entries), 2000)
	for i, entry := range entries[1:] {
		require.LessOrEqual(t, entries[i].End, entry.Start, "entry %d overlaps the next", i)
	}
}

// MinGW's start-up calls a program's TLS initialisers through __dyn_tls_init_callback, which the DLL defines as NULL.
func TestTheArchiveLeavesAProgramsStartUpAlone(t *testing.T) {
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		useTheArchive(t, s)
		s.AddDriver(harness.OldDriver())
		s.Run(s.CC.Program(t, "testdata/static_start_up.c")).Silent()
		cpp := s.CC.Program(t, "-static", "../static/testdata/lifetime.cpp", "-lstdc++")
		if s.Arch != wine.I386 { // There an exception crosses the driver only with a shared libgcc.
			assert.Equal(t, "caught from the driver\n", s.Run(cpp).Silent().Stdout)
		}
	})
}

func TestHostScenariosOnTheArchive(t *testing.T) {
	harness.Slow(t)
	inEachMode(t, func(t *testing.T, s *wine.Scenario) {
		if !strings.HasSuffix(s.CC.Link[0], archiveName) {
			useTheArchive(t, s)
		}
		for name := range strings.FieldsSeq("state float_mode threads no_thread_and_no_slot huge_stack fibers_yield_in_the_driver calls_while_a_thread_is_suspended") {
			succeeded(t, s, runHost(t, s, "host.c", name))
		}
		jumping := s.CC.Program(t, "-O2", "../host/testdata/escapes.c")
		for _, stage := range append([]string{harness.AtPlatforms}, harness.LaterStages...) {
			succeeded(t, s, s.Run(jumping, "then_from_another_thread", stage))
		}
	})
}

func TestPluginsWithTheArchiveRunBesideTheDLL(t *testing.T) {
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		const user = "../static/testdata/user.c"
		s.AddDriver(harness.Driver{Name: "managed", ICD: harness.ICD2Bare})
		host := s.CC.Program(t, "../static/testdata/loaders.c", user)
		useTheArchive(t, s)
		s.Copy(s.Arch.Built(t, "OpenCL.dll"), wine.Programs+"/OpenCL.dll")
		plugin := s.CC.Shared(t, append([]string{user}, s.CC.Link...)...)
		a, b := wine.Path(s.Copy(plugin, "a.dll")), wine.Path(s.Copy(plugin, "b.dll"))
		used := s.Run(host, "program", a, b, "close", a, "program").Silent().Lines("used: ")
		assert.Equal(t, []string{"managed 1", "managed 1", "managed 1", "managed 1", "managed 1"}, used)
	})
}
