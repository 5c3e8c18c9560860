//go:build linux

package bench

import (
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

// measureTraced returns a measurement that runs testdata/traced.c on PoCL with variables, given as words NAME=VALUE.
// The program's standard error goes to a file.
func measureTraced(b *testing.B, loader loaderInfo, variables, key string, args ...string) func() float64 {
	s, program := scenario(b), harness.Native().Compile(b, append([]string{"-O2", "testdata/traced.c"}, harness.Native().Link...)...)
	s.AddReal(harness.PoCL)
	s.Timeout = 10 * time.Minute
	maps.Copy(s.Env, map[string]string{"CLI_DumpDir": s.Path("out"), "CLI_OpenCLFileName": loadersToCompare(b)[1].folder + "/libOpenCL.so.1"})
	for word := range strings.FieldsSeq(variables) {
		name, value, _ := strings.Cut(word, "=")
		s.Env[name] = value
	}
	return func() float64 {
		if loader.folder == "" {
			return math.NaN()
		}
		require.NoError(b, os.RemoveAll(s.Path("out")))
		s.Mkdir("out")
		return run(b, s, loader, key, "sh", append([]string{"-c", `exec "$0" "$@" 2>out/stderr`, program}, args...)...)
	}
}

// BenchmarkTracing compares with Intel's Intercept Layer, if $INTERCEPT is the folder of its libOpenCL.so.1.
func BenchmarkTracing(b *testing.B) {
	loaders := loadersToCompare(b)
	ours, theirs := loaders[0], loaderInfo{"Intercept", os.Getenv("INTERCEPT")}
	printHeading("Added on PoCL, ns", []loaderInfo{ours, theirs})
	// Each tracer's cost is the difference from its own loader without tracing. theirShare is 0.5 for logs, since the
	// Intercept Layer writes two lines for each call.
	row := func(label, ourVariables, theirVariables string, theirShare float64, key string, args ...string) {
		rank := lowest
		if args[0] == "launches" { // The minimum would depend on lucky scheduling of the driver's threads.
			rank = medians
		}
		times := rank(15, measureTraced(b, ours, ourVariables, key, args...), measureTraced(b, ours, "", key, args...),
			measureTraced(b, theirs, theirVariables, key, args...), measureTraced(b, loaders[1], "", key, args...))
		printRow(label, []float64{times[0] - times[1], (times[2] - times[3]) * theirShare}, 1)
	}
	// A batch is long enough that each tracer must flush its buffers during it.
	const trace, chrome, log = "CLMUX_TRACE=out", "CLI_ChromeCallLogging=1 ", "CLMUX_DEBUG=calls CLMUX_LOG=out/log"
	row("a call", trace, chrome, 1, "cpu", "calls", "1", "32768", "20")
	row("a call, on 16 threads", trace, chrome, 1, "cpu", "calls", "16", "32768", "3")
	row("a launch with device times, processor time", trace, chrome+"CLI_ChromePerformanceTiming=1", 1, "cpu", "launches", "1", "16384", "2")
	row("a launch with device times, time passed", trace, chrome+"CLI_ChromePerformanceTiming=1", 1, "wall", "launches", "1", "16384", "2")
	row("a line of the log, to standard error", "CLMUX_DEBUG=calls", "CLI_CallLogging=1", 0.5, "cpu", "calls", "1", "5000", "12")
	row("a line of the log, to a file at once", log, "CLI_CallLogging=1 CLI_LogToFile=1 CLI_FlushFiles=1", 0.5, "cpu", "calls", "1", "5000", "12")
	row("a line of the log, to a buffered file", log+" CLMUX_LOG_BUFFERED=1", "CLI_CallLogging=1 CLI_LogToFile=1", 0.5, "cpu", "calls", "1", "5000", "12")
}

func BenchmarkReport(b *testing.B) {
	fmt.Printf("\n%-58s%10s%10s%10s%10s\n", "The summary of a trace", "file, MB", "seconds", "ns a call", "peak, MB")
	for _, c := range []struct {
		work           string
		threads, total int
	}{{"calls", 1, 1e6}, {"calls", 1, 1e7}, {"calls", 16, 1e7}, {"launches", 1, 1e6}, {"launches", 1, 1e7}} {
		folder := b.TempDir()
		measureTraced(b, loadersToCompare(b)[0], "CLMUX_TRACE="+folder, "cpu", c.work, strconv.Itoa(c.threads), strconv.Itoa(c.total/c.threads), "1")()
		files, err := filepath.Glob(folder + "/*")
		require.NoError(b, err)
		file, err := os.Stat(files[0])
		require.NoError(b, err)
		report, began := exec.Command(harness.Built(b, "clmux"), "report", folder), time.Now()
		summary, _ := report.Output() // The program leaks.
		took := time.Since(began)
		require.Contains(b, string(summary), "Functions")
		require.NotContains(b, string(summary), "cut short")
		peak := float64(report.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
		printRow(fmt.Sprintf("%d %s on %d threads", c.total, c.work, c.threads),
			[]float64{float64(file.Size()) / 1e6, took.Seconds(), float64(took) / float64(c.total), peak}, 0)
		require.NoError(b, os.RemoveAll(folder))
	}
}
