package host

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachVariableVisitsTheEnvironment(t *testing.T) {
	const value = "a=b, é€😀"
	if os.Getenv("HOST_TEST") == "" { // Without cgo, os.Setenv does not reach the C library.
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "HOST_TEST="+value, "HOST_EMPTY=")
		output, err := child.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return
	}
	var seen []string
	require.True(t, EachVariable(func(name, text string) {
		seen = append(seen, strings.Clone(name+"="+text))
		assert.Equal(t, name == "HOST_TEST", text == value)
	}))
	assert.Equal(t, os.Environ(), seen)
	assert.Zero(t, testing.AllocsPerRun(10, func() { EachVariable(func(_, _ string) {}) }))
}
