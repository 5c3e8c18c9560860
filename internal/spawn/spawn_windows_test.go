package spawn

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"clmux/internal/host"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/windows"
)

const childFlag = "-as-child"

func init() {
	if len(os.Args) < 3 || os.Args[1] != childFlag {
		return
	}
	fmt.Print(strings.Join(os.Args[2:], "|"))
	if os.Args[2] == "hang" {
		time.Sleep(time.Hour)
	}
	os.Exit(0)
}

func TestOutputQuotesArgumentsAndReadsMoreThanThePipeHolds(t *testing.T) {
	args := []string{`C:\a b\`, `"quoted" & %PATH%`, "", "驱动", strings.Repeat("x", 20000)}
	output, err := Output(append([]string{host.ProgramPath(), childFlag}, args...), time.Minute)
	require.NoError(t, err)
	assert.Equal(t, strings.Join(args, "|"), string(output))
}

func TestOutputEndsAtItsLimit(t *testing.T) {
	_, err := Output([]string{host.ProgramPath(), childFlag, "hang"}, 300*time.Millisecond)
	require.ErrorIs(t, err, windows.WAIT_TIMEOUT)
	_, err = Output([]string{`C:\absent.exe`}, time.Minute)
	assert.ErrorIs(t, err, os.ErrNotExist)
}
