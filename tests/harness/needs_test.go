//go:build linux

package harness

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatAMissingToolDoesToATest(t *testing.T) {
	switch tool := os.Getenv("NEEDED"); tool {
	case "":
	case "headers":
		Local().Shared(t, FakeSource("broken.c"))
		return
	default:
		NeedTool(t, tool)
		return
	}
	for _, c := range []struct{ tool, ci, short, want string }{
		{"sh", "true", "false", `--- PASS`},
		{"no-such-tool", "", "false", `(?s)missing: no-such-tool.*--- SKIP`},
		{"no-such-tool", "true", "false", `(?s)missing: no-such-tool.*--- FAIL`},
		{"no-such-tool", "true", "true", `(?s)it needs no-such-tool.*--- SKIP`},
		{"sh", "true", "true", `(?s)it needs sh.*--- SKIP`},
		{"headers", "", "true", `(?s)the OpenCL headers.*--- FAIL`},
	} {
		s := NewBare(t)
		s.Dir, s.Env["NEEDED"], s.Env["CI"] = Root(), c.tool, c.ci
		s.Env["CC"], s.Env["CPPFLAGS"] = os.Getenv("CC"), "-nostdinc"
		result := s.Exec(must(os.Executable()), "-test.v", "-test.run=^"+t.Name()+"$", "-test.short="+c.short)
		assert.Regexp(t, c.want, result.Stdout, "%+v", c)
	}
}

func TestASlowTestRunsOnlyWhenAskedFor(t *testing.T) {
	if os.Getenv("IS_CHILD") != "" {
		Slow(t)
		return
	}
	for slow, want := range map[string]string{"": "--- SKIP", "1": "--- PASS"} {
		s := NewBare(t)
		s.Dir, s.Env["IS_CHILD"], s.Env["CI"], s.Env["CLMUX_TEST_SLOW"] = Root(), "1", "true", slow
		assert.Contains(t, s.Exec(must(os.Executable()), "-test.v", "-test.run=^"+t.Name()+"$").Stdout, want)
	}
}
