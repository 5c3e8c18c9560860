//go:build linux

package tool_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

func TestManualIsTheSameForEveryTarget(t *testing.T) {
	s, man := newScenario(t), harness.NeedTool(t, "man")
	for folder, variables := range map[string][]string{"native": nil, "foreign": {"GOOS=windows", "GOARCH=arm64", "TZ=Asia/Tokyo"}} {
		command := exec.Command("make", "-C", harness.Root(), "man", "completions", "BUILD="+s.Path(folder))
		command.Env = append(os.Environ(), variables...)
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	s.Exec("diff", "-r", "native", "foreign").OK()

	pages, err := filepath.Glob(s.Path("native/man/*"))
	require.NoError(t, err)
	assert.Len(t, pages, 16)
	page := s.Exec(man, "--warnings", "-l", "native/man/clmux-disable.1").Silent().Stdout
	assert.Contains(t, page, "clmux disable '*on12*'")
	assert.Contains(t, page, "--system")
	assert.Contains(t, s.Exec(harness.NeedTool(t, "bash"), "-c", ". native/completions/clmux.bash && complete -p clmux").OK().Stdout, "__start_clmux")
	assert.Contains(t, s.read("native/completions/_clmux"), "#compdef clmux")
	assert.Contains(t, s.read("native/completions/clmux.fish"), "complete -c clmux")
}
