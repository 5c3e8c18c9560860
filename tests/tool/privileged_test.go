//go:build linux

package tool_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"clmux/tests/harness"
)

// Each case also runs the program, to compare the tool's answer with the kernel's AT_SECURE.
func TestTheToolCallsAProgramPrivilegedWhenTheKernelDoes(t *testing.T) {
	const root, nobody = 0, 65534
	// This is what setcap writes for cap_net_bind_service=p.
	capability := []byte{0, 0, 0, 2, 0, 4, 0, 0, 19: 0}
	asNobody := []string{"--reuid=65534", "--regid=65534", "--clear-groups"}
	for name, c := range map[string]struct {
		owner        int
		mode         os.FileMode
		capabilities []byte
		setpriv      []string
		isPrivileged bool
	}{
		"setuid":                   {owner: nobody, mode: 0o755 | os.ModeSetuid, isPrivileged: true},
		"setgid":                   {owner: nobody, mode: 0o755 | os.ModeSetgid, isPrivileged: true},
		"setuid to the same user":  {owner: root, mode: 0o755 | os.ModeSetuid | os.ModeSetgid},
		"setgid, not executable":   {owner: nobody, mode: 0o745 | os.ModeSetgid},
		"setuid with no_new_privs": {owner: nobody, mode: 0o755 | os.ModeSetuid, setpriv: []string{"--no-new-privs"}},
		"capabilities":             {mode: 0o755, capabilities: capability, setpriv: asNobody, isPrivileged: true},
		"capabilities, for root":   {mode: 0o755, capabilities: capability},
	} {
		t.Run(name, func(t *testing.T) {
			s := withSystemLibraries(t)
			if os.Geteuid() != 0 {
				harness.Missing(t, "root")
			}
			require.NoError(t, os.Chmod(s.Root, 0o755))
			run := func(command ...string) harness.Result {
				return s.Exec(slices.Concat([]string{harness.NeedTool(t, "setpriv")}, c.setpriv, command)...)
			}
			byVariable, byRunPath := s.Copy(stubLoader(t), "a/libOpenCL.so.1"), s.Copy(stubLoader(t), "b/libOpenCL.so.1")
			s.Env["LD_LIBRARY_PATH"] = filepath.Dir(byVariable)
			program := s.Copy(caller(t, "testdata/secure.c", stubLoader(t), asRunPath+filepath.Dir(byRunPath)), "program")
			require.NoError(t, os.Chown(program, c.owner, c.owner))
			require.NoError(t, os.Chmod(program, c.mode))
			if c.capabilities != nil {
				require.NoError(t, unix.Setxattr(program, "security.capability", c.capabilities, 0))
			}
			require.Equal(t, c.isPrivileged, run(program).Figure("secure") == 1, "the kernel")

			tool := s.Copy(toolPath(), "bin/clmux")
			r := decode(t, run(tool, "check", "--json", program))
			assert.Equal(t, map[bool]string{false: byVariable, true: byRunPath}[c.isPrivileged], r.Uses[0].Library)
			assert.Equal(t, c.isPrivileged, slices.ContainsFunc(r.Findings, func(f finding) bool { return f.Code == "privileged" && f.Severity == "note" }))

			s.Copy(harness.LibraryPath(t), "bin/libOpenCL.so.1")
			s.Env["TMPDIR"] = s.Mkdir("shared")
			require.NoError(t, os.Chmod(s.Env["TMPDIR"], 0o777))
			assert.Equal(t, c.isPrivileged, strings.Contains(run(tool, "run", program).OK().Stderr, "starts privileged"))
		})
	}
}
