package winapi

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func goOutput(t *testing.T, env []string, args ...string) string {
	command := exec.Command("go", args...)
	command.Env, command.Stderr = append(os.Environ(), env...), os.Stderr
	output, err := command.Output()
	require.NoError(t, err)
	return string(output)
}

// This covers every package of the module, and runs on any system.
func TestBindingsAreFreshAndSurviveAMissingFunction(t *testing.T) {
	declaration := regexp.MustCompile(`(?m)^//sys\s.*`)
	sources := goOutput(t, []string{"GOOS=windows"}, "list", "-f", `{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`, "../../...")
	goroot := strings.TrimSpace(goOutput(t, nil, "env", "GOROOT"))
	checked := 0
	for source := range strings.Lines(sources) {
		source = strings.TrimSuffix(source, "\n")
		content, err := os.ReadFile(source)
		require.NoError(t, err)
		declarations := declaration.FindAllString(string(content), -1)
		if declarations == nil {
			continue
		}
		for _, line := range declarations {
			assert.True(t, strings.HasSuffix(line, "?"), "%s would panic if the function were missing: %s", source, line)
		}
		generated := filepath.Join(filepath.Dir(source), "zsyscall_windows.go")
		committed, err := os.ReadFile(generated)
		require.NoError(t, err)
		// Unlike go tool, this reuses the packages that the build compiled. With -trimpath, the program must be told its GOROOT.
		fresh := goOutput(t, []string{"GOROOT=" + goroot}, "run", "-trimpath", "golang.org/x/sys/windows/mkwinsyscall", source)
		assert.Equal(t, fresh, string(committed), "%s is out of date: run make generate", generated)
		checked++
	}
	assert.NotZero(t, checked)
}
