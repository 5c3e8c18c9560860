//go:build linux

// Package makefile_test checks what make would do, and builds nothing.
package makefile_test

import (
	"io/fs"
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
	"clmux/tests/targets"
)

// runMake is not affected by a make that is running this test.
func runMake(t *testing.T, folder string, args ...string) string {
	t.Helper()
	command := exec.Command("make", append([]string{"--no-print-directory"}, args...)...)
	command.Dir, command.Env = folder, append(os.Environ(), "MAKEFLAGS=")
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return strings.ReplaceAll(string(output), "\\\n", "")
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
func listed(t *testing.T, folder string) []string {
	t.Helper()
	var found []string
	for _, line := range captures(`(?m)^  (\S.*)`, runMake(t, folder, "help")) {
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
	database := runMake(t, harness.Root(), "--print-data-base", "--no-builtin-rules", "--dry-run", "help")
	// A file to build has a folder in its name, and one that has no rule is marked as no target.
	database = regexp.MustCompile(`# Not a target:\n.*`).ReplaceAllString(database, "")
	rules := slices.Compact(slices.Sorted(slices.Values(captures(`(?m)^([a-z][\w-]*):(?: |$)`, database))))
	assert.ElementsMatch(t, rules, listed(t, harness.Root()))
	assert.Subset(t, strings.Fields(captures(`(?m)^\.PHONY: (.*)`, database)[0]), rules)
}

func TestTheReleasedTargetsRemain(t *testing.T) {
	assert.Subset(t, listed(t, harness.Root()), strings.Fields(`all generate clean run man completions tree install uninstall
		linux-amd64 linux-arm64 linux-386 linux-musl windows dist dist-amd64 dist-arm64 dist-386 dist-windows dist-windows-packages nfpm
		test test-all test-packages test-amd64 test-arm64 test-386 test-musl test-slow test-install lint
		bench bench-windows conformance conformance-windows`))
}

func TestTheWorkflowCallsTargetsThatExist(t *testing.T) {
	workflow := read(t, filepath.Join(harness.Root(), ".github/workflows/ci.yml"))
	called := captures(`(?m)run: make (\S+)$`, workflow)
	assert.Subset(t, called, []string{"check", "test", "test-all"})
	assert.Subset(t, listed(t, harness.Root()), called)
}

func TestOneRowAddsATarget(t *testing.T) {
	folder := t.TempDir()
	entries, err := os.ReadDir(harness.Root())
	require.NoError(t, err)
	for _, entry := range entries {
		if name := entry.Name(); name != "mk" && name != "build" {
			require.NoError(t, os.Symlink(filepath.Join(harness.Root(), name), filepath.Join(folder, name)))
		}
	}
	require.NoError(t, os.CopyFS(folder+"/mk", os.DirFS(harness.Root()+"/mk")))
	const row = "linux-new glibc newarch GONEW=2 yes new_cpu-linux-gnu-gcc qemu-new newdeb newrpm new-multiarch test-all - -\n"
	require.NoError(t, os.WriteFile(folder+"/mk/targets.txt", []byte(read(t, folder+"/mk/targets.txt")+row), 0o644))

	assert.Subset(t, listed(t, folder), []string{"linux-new", "test-new", "dist-new", "lint-linux-new"})
	quick, all := runMake(t, folder, "--dry-run", "test"), runMake(t, folder, "--dry-run", "test-all")
	for step, command := range map[string]string{
		"installing": `mk/need .* gcc-new-cpu-linux-gnu libc6-dev-newdeb-cross g\+\+-new-cpu-linux-gnu qemu-user`,
		"building":   `GOARCH=newarch GONEW=2 \S*make all CC='new_cpu-linux-gnu-gcc' BUILD=build/linux-new`,
		"the tool":   `-buildmode=pie .* -o build/linux-new/clmux`,
		"linting":    `GOARCH=newarch GONEW=2 CC='new_cpu-linux-gnu-gcc' .*mk/lint`,
		"packing":    `DEB_ARCH=newdeb RPM_ARCH=newrpm MULTIARCH=new-multiarch\s+packaging/pack-linux new `,
	} {
		assert.NotNil(t, regexp.MustCompile(command).FindStringIndex(quick), step)
	}
	const tests = "CLMUX_TEST_BUILD=build/linux-new CLMUX_TEST_CC='new_cpu-linux-gnu-gcc' CLMUX_TEST_EXEC='qemu-new -L /usr/new_cpu-linux-gnu'"
	assert.Equal(t, []int{0, 1}, []int{strings.Count(quick, tests), strings.Count(all, tests)}, "runs in test and in test-all")
}

// testFile is a Go file of tests, in a folder such as ./tests/host.
type testFile struct {
	folder, constraint string
	tests              []string
}

func testFiles(t *testing.T) []testFile {
	t.Helper()
	var files []testFile
	require.NoError(t, fs.WalkDir(os.DirFS(harness.Root()), ".", func(path string, _ fs.DirEntry, err error) error {
		if path == "vendor" || path == "build" || filepath.Base(path) == "testdata" {
			return fs.SkipDir
		}
		if strings.HasSuffix(path, "_test.go") {
			text := read(t, filepath.Join(harness.Root(), path))
			constraint := strings.Join(captures(`(?m)^//go:build (.*)`, text), "")
			files = append(files, testFile{"./" + filepath.Dir(path), constraint, captures(`(?m)^func (Test\w+)\(\w+ \*testing\.T\)`, text)})
		}
		return err
	}))
	return files
}

// goTests returns every go test command of the targets that run tests.
func goTests(t *testing.T) []string {
	t.Helper()
	return captures(`(?m)\bgo test (.*)`, runMake(t, harness.Root(), "--dry-run", "check", "test-all", "conformance", "conformance-windows", "SUITE=suite"))
}

// selects says whether a go test command names the folder, and its -run lets the test through.
func selects(command, folder, test string) bool {
	pattern := strings.Join(captures(`-run '?([^' ]+)`, command), "")
	return slices.Contains(strings.Fields(command), folder) && regexp.MustCompile(pattern).MatchString(test)
}

func TestEveryTestBehindATagIsRun(t *testing.T) {
	commands, files := goTests(t), testFiles(t)
	for _, tag := range []string{"slow", "conformance"} {
		count := 0
		for _, file := range files {
			if !slices.Contains(strings.Fields(file.constraint), tag) {
				continue
			}
			for _, test := range file.tests {
				count++
				assert.True(t, slices.ContainsFunc(commands, func(command string) bool {
					return strings.Contains(command, "-tags "+tag) && selects(command, file.folder, test)
				}), "no make target runs %s in %s", test, file.folder)
			}
		}
		assert.Positive(t, count, tag)
	}
}

// A test that cannot run somewhere skips itself, with its reason. go test also passes when -run matches nothing.
func TestNoPatternHidesTests(t *testing.T) {
	files := testFiles(t)
	for _, command := range goTests(t) {
		assert.NotContains(t, command, "-skip")
		if !strings.Contains(command, "-run") {
			continue
		}
		for _, folder := range captures(` (\./\S+)`, command) {
			assert.True(t, slices.ContainsFunc(files, func(file testFile) bool {
				return file.folder == folder && slices.ContainsFunc(file.tests, func(test string) bool { return selects(command, folder, test) })
			}), "go test %s runs nothing in %s", command, folder)
		}
	}
}

func TestEachTargetRunsOrNamesEveryBlackBoxPackage(t *testing.T) {
	files := testFiles(t)
	targets.Each(t, targets.Linux, func(t *testing.T, g targets.Target) {
		commands := runMake(t, harness.Root(), "--dry-run", "--old-file="+g.String(), "test-"+g.Name)
		named := captures(`\b(tests/\w+)`, commands)
		assert.Regexp(t, `go test .*tests/host\b`, commands)
		for _, file := range files {
			if folder := strings.TrimPrefix(file.folder, "./"); strings.HasPrefix(folder, "tests/") && !strings.Contains(file.constraint, "conformance") {
				assert.Contains(t, named, folder)
			}
		}
	})
}
