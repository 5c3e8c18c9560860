//go:build linux

package imitate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

// The example's diffs are applied, and its commands run, in the order in which the manual has them.
func TestTheManualsExampleFailsAndIsMended(t *testing.T) {
	s := newScenario(t)
	s.AddReal(harness.PoCL)
	read := func(name string) string {
		content, err := os.ReadFile(filepath.Join(harness.Root(), name))
		require.NoError(t, err)
		return string(content)
	}
	_, example, _ := strings.Cut(read("docs/run-as-another-device.md"), "## An example\n")
	example, _, _ = strings.Cut(example, "\n## ")
	source, removed, output, runs := read("cmd/example/mean.c"), "", "", 0
	for line := range strings.Lines(example) {
		switch {
		case strings.HasPrefix(line, "-\t"):
			removed = line[1:]
			require.Contains(t, source, removed)
		case strings.HasPrefix(line, "+\t"):
			source = strings.Replace(source, removed, line[1:], 1)
		case strings.HasPrefix(line, "$ clmux "):
			args := strings.Fields(line)[2:]
			args[len(args)-1] = harness.Program(t, s.Write("mean.c", source), "-g")
			result := s.Run(harness.Built(t, "clmux"), args...)
			output, runs = result.Stdout+result.Stderr, runs+1
		case strings.HasPrefix(line, "```"):
			output = ""
		case output != "" && line != "...\n":
			assert.Contains(t, output, line)
		}
	}
	assert.Equal(t, 5, runs)
}
