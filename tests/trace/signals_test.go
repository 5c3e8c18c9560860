//go:build linux

package trace_test

import (
	"fmt"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/tests/harness"
)

// untilHung is a loop for sh that waits until the program that is traced into the folder "hung" is inside clFinish.
const untilHung = `until "$TOOL" report hung 2>&1 | grep -q '^  clFinish(com'; do sleep 0.1; done`

// forScripts returns a scenario whose shell scripts find the tool in $TOOL and the built source in $PROGRAM.
func forScripts(t *testing.T, source string) traced {
	s := forTraceCommand(t)
	s.Env["TOOL"], s.Env["PROGRAM"] = harness.Built(t, "clmux"), program(t, source)
	return s
}

// typeAtTerminal runs a command on a pseudo-terminal, and types a key, given as an escape of printf, once the script await has ended.
func (s traced) typeAtTerminal(command, await, key string) harness.Result {
	script := `{ ` + await + `; printf "$2"; } | "$0" -qec "exec env --default-signal=INT $1" /dev/null`
	return s.Exec("sh", "-c", script, harness.NeedTool(s.t, "script"), command, key)
}

func TestHowOftenTheProgramReceivesASignal(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		signal      syscall.Signal
		target      string
		least, most int
	}{
		{syscall.SIGINT, "parent", 0, 0}, {syscall.SIGINT, "group", 1, 1},
		{syscall.SIGQUIT, "parent", 0, 0}, {syscall.SIGQUIT, "group", 1, 1},
		{syscall.SIGTERM, "parent", 1, 1}, {syscall.SIGTERM, "group", 1, 2},
		{syscall.SIGHUP, "parent", 1, 1}, {syscall.SIGHUP, "group", 1, 2},
		{syscall.SIGUSR1, "parent", 1, 1}, {syscall.SIGUSR2, "parent", 1, 1}, {syscall.SIGALRM, "parent", 1, 1},
	} {
		t.Run(fmt.Sprint(c.signal, " to ", c.target), func(t *testing.T) {
			result := forTraceCommand(t).Exec(harness.NeedTool(t, "setsid"), "--wait", "env", "--default-signal", harness.Built(t, "clmux"), "trace",
				program(t, linux), "counts_signals", strconv.Itoa(int(c.signal)), c.target, strconv.Itoa(c.least)).OK()
			assert.GreaterOrEqual(t, result.Figure("received"), c.least)
			assert.LessOrEqual(t, result.Figure("received"), c.most)
			assert.Contains(t, result.Stderr, "nothing leaked", "the summary is printed")
		})
	}
}

func TestAKeyAtTheTerminalSignalsTheProgramOnce(t *testing.T) {
	t.Parallel()
	for signal, key := range map[syscall.Signal]string{syscall.SIGINT: `\003`, syscall.SIGQUIT: `\034`} {
		t.Run(signal.String(), func(t *testing.T) {
			command := fmt.Sprintf(`"$TOOL" trace "$PROGRAM" counts_signals %d terminal 1`, signal)
			shown := forScripts(t, linux).typeAtTerminal(command, `until [ -e ready ]; do sleep 0.1; done`, key).OK().Stdout
			assert.Regexp(t, `(?s)received 1\r\n.*nothing leaked`, shown)
		})
	}
}

func TestCtrlCEndsAHungProgramAndTheSummaryIsPrinted(t *testing.T) {
	result := forScripts(t, portable).typeAtTerminal(`"$TOOL" trace -o hung "$PROGRAM" hang`, untilHung, `\003`)
	assert.Equal(t, 128+int(syscall.SIGINT), result.Code)
	assert.Regexp(t, `(?s)ended by SIGINT.*never returned.*clFinish\(`, result.Stdout)
}

func TestSIGTERMEndsAHungProgramAndTheSummaryIsPrinted(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		wrapper, kill string
		status        int
	}{
		"to the tool":  {"", "kill $!", 128 + int(syscall.SIGTERM)},
		"to the group": {"setsid", "kill -TERM -$!", 128 + int(syscall.SIGTERM)},
		// SIGALRM tells timeout that its time is up.
		"from timeout":              {"timeout 1h", "kill -ALRM $!", 124},
		"from timeout --foreground": {"timeout --foreground 1h", "kill -ALRM $!", 124},
	} {
		t.Run(name, func(t *testing.T) {
			result := forScripts(t, portable).Exec("sh", "-c", c.wrapper+` "$TOOL" trace -o hung "$PROGRAM" hang & `+untilHung+"; "+c.kill+"; wait $!")
			assert.Equal(t, c.status, result.Code)
			assert.Regexp(t, `(?s)ended by SIGTERM.*never returned\n  clFinish\(`, result.Stderr)
		})
	}
}

// Go's runtime changes the state of some other signals before the tool's main runs, so the tool cannot pass those on.
func TestTheProgramInheritsIgnoredAndBlockedSignals(t *testing.T) {
	s := forScripts(t, linux)
	for wrapper, want := range map[string]string{
		"":                                  "",
		"nohup":                             "ignored 1\n",
		"env --ignore-signal=INT,TSTP":      "ignored 2\nignored 20\n",
		"env --block-signal=USR1,PIPE,ALRM": "blocked 10\nblocked 13\nblocked 14\n",
	} {
		for _, tool := range []string{`"$TOOL" run`, `"$TOOL" trace`} {
			command := "env --default-signal " + wrapper + " " + tool + ` "$PROGRAM" prints_signal_state`
			assert.Equal(t, want, s.Exec("sh", "-c", command).OK().Stdout, command)
		}
	}
}
