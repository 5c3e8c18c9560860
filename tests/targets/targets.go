// Package targets reads mk/targets.txt, the table of what is built, for tests
// that go through every target. That file explains the columns.
package targets

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

// Target is one row. A dash in the table is an empty field.
type Target struct {
	OS, Name            string // linux and arm, for linux-arm
	Libc, GOARCH        string
	CC, Qemu            string
	Deb, RPM, Multiarch string
	PIE                 bool
	IsSlow              bool // only make test-all builds and tests it
}

// All returns every row.
func All(t testing.TB) []Target {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(harness.Root(), "mk", "targets.txt"))
	require.NoError(t, err)
	var columns []string
	var all []Target
	for line := range strings.Lines(string(text)) {
		cells := strings.Fields(line)
		if len(cells) == 0 || strings.HasPrefix(line, "#") {
			continue
		}
		if columns == nil {
			columns = cells
			continue
		}
		require.Len(t, cells, len(columns), "each column needs a value or a dash")
		cell := func(column string) string {
			require.Contains(t, columns, column)
			return strings.TrimPrefix(cells[slices.Index(columns, column)], "-")
		}
		system, name, _ := strings.Cut(cell("target"), "-")
		all = append(all, Target{
			OS: system, Name: name, Libc: cell("libc"), GOARCH: cell("goarch"), CC: compiler(cell("cc"), cell("libc")), Qemu: cell("qemu"),
			Deb: cell("deb"), RPM: cell("rpm"), Multiarch: cell("multiarch"), PIE: cell("pie") == "yes",
			IsSlow: cell("tested-by") == "test-all",
		})
	}
	return all
}

// compiler finds zig's as make does: on PATH, or else among the scripts in mk/zig.
func compiler(name, libc string) string {
	if _, err := exec.LookPath(name); err != nil && libc == "zig" {
		return filepath.Join(harness.Root(), "mk", "zig", name)
	}
	return name
}

// Where returns the rows that match. It fails if none does, since a loop over them would then check nothing.
func Where(t testing.TB, matches func(Target) bool) []Target {
	t.Helper()
	found := slices.DeleteFunc(All(t), func(g Target) bool { return !matches(g) })
	require.NotEmpty(t, found, "no row of mk/targets.txt matches")
	return found
}

// Named returns the row of a target such as linux-arm.
func Named(t testing.TB, name string) Target {
	t.Helper()
	return Where(t, func(g Target) bool { return g.String() == name })[0]
}

// Each runs a subtest for every row that matches. That of a slow target calls harness.Slow.
func Each(t *testing.T, matches func(Target) bool, test func(*testing.T, Target)) {
	t.Helper()
	for _, g := range Where(t, matches) {
		t.Run(g.String(), func(t *testing.T) {
			g.skipIfSlow(t)
			test(t, g)
		})
	}
}

// Any matches every target.
func Any(Target) bool { return true }

// Linux matches the Linux targets, with either C library.
func Linux(g Target) bool { return g.OS == "linux" }

// Windows matches the Windows targets.
func Windows(g Target) bool { return g.OS == "windows" }

// Glibc matches the Linux targets that use glibc.
func Glibc(g Target) bool { return g.Libc == "glibc" }

// Packed matches the targets that get a tarball, a .deb and an .rpm.
func Packed(g Target) bool { return g.Deb != "" }

func (g Target) String() string { return g.OS + "-" + g.Name }

func (g Target) skipIfSlow(t testing.TB) {
	t.Helper()
	if g.IsSlow {
		harness.Slow(t)
	}
}

// Built returns the path of a file that make built for the target, and fails if it is missing or stale.
func (g Target) Built(t testing.TB, name string) string {
	t.Helper()
	g.skipIfSlow(t)
	harness.NeedTool(t, g.CC)
	if Windows(g) {
		return harness.BuiltIn(t, "build", g.String()+"/"+name)
	}
	return harness.BuiltIn(t, "build/"+g.String(), name)
}

// Launcher returns the command that runs a Linux target's programs, or nothing if this machine runs them itself.
func (g Target) Launcher(t testing.TB) []string {
	t.Helper()
	if g.Qemu == "" {
		return nil
	}
	return []string{harness.NeedTool(t, g.Qemu), "-L", "/usr/" + strings.TrimSuffix(g.CC, "-gcc")}
}
