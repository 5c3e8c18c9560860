//go:build linux

// Package makefile_test checks that make help and the workflow agree with the makefiles. It builds nothing.
package makefile_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

// runMake is not affected by a make that is running this test.
func runMake(t *testing.T, args ...string) string {
	t.Helper()
	command := exec.Command("make", append([]string{"--no-print-directory"}, args...)...)
	command.Dir, command.Env = harness.Root(), append(os.Environ(), "MAKEFLAGS=")
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// captures returns the first group of each match.
func captures(pattern, text string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// listed returns the targets that make help names. A line for x-NAME ends with the names.
func listed(t *testing.T) []string {
	t.Helper()
	var found []string
	for _, line := range captures(`(?m)^  (\S.*)`, runMake(t, "help")) {
		target, description, _ := strings.Cut(line, " ")
		assert.NotEmpty(t, strings.TrimSpace(description), target)
		prefix, isFamily := strings.CutSuffix(target, "NAME")
		if !isFamily {
			found = append(found, target)
			continue
		}
		_, names, _ := strings.Cut(description, " for ")
		for name := range strings.FieldsSeq(names) {
			found = append(found, prefix+name)
		}
	}
	return found
}

func TestHelpListsEveryTarget(t *testing.T) {
	database := runMake(t, "--print-data-base", "--no-builtin-rules", "--dry-run", "help")
	// A file to build has a folder in its name, and one that has no rule is marked as no target.
	database = regexp.MustCompile(`# Not a target:\n.*`).ReplaceAllString(database, "")
	rules := slices.Compact(slices.Sorted(slices.Values(captures(`(?m)^([a-z][\w-]*):(?: |$)`, database))))
	assert.ElementsMatch(t, rules, listed(t))
	assert.Subset(t, strings.Fields(captures(`(?m)^\.PHONY: (.*)`, database)[0]), rules)
}

func TestTheWorkflowCallsTargetsThatExist(t *testing.T) {
	workflow := read(t, filepath.Join(harness.Root(), ".github/workflows/ci.yml"))
	called := captures(`(?m)run: make (\S+)$`, workflow)
	assert.Subset(t, called, []string{"check", "test", "test-all"})
	assert.Subset(t, listed(t), called)
}
