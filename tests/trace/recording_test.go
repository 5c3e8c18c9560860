//go:build linux

package trace_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/cl"
	"clmux/tests/harness"
)

func TestEveryFunctionIsRecordedAndKeepsItsArguments(t *testing.T) {
	s := traced{harness.New(t), t}
	s.AddDriver(harness.Driver{Name: "a"})
	s.Env["CLMUX_TRACE"] = folder
	changed := s.Sweep().Except(harness.Intact)["a"]
	// The recorder turns profiling on in each new queue, and retains a program before it is built.
	for _, function := range []string{"clCreateCommandQueue", "clCreateCommandQueueWithProperties", "clBuildProgram", "clCompileProgram"} {
		delete(changed, function)
	}
	for _, function := range cl.Functions {
		if function.CallbackAt != 0 && changed[function.Name()] == fmt.Sprint("garbled argument ", function.CallbackAt-1) {
			delete(changed, function.Name()) // A relay stands for the callback.
		}
	}
	assert.Empty(t, changed)
	lines := s.tool("report", "--calls", folder).Stdout
	for _, function := range harness.Native().Swept() {
		assert.Contains(t, lines, "] "+function.Name+"(")
	}
}

func TestCallsAreDecoded(t *testing.T) {
	s := onClockedDriver(t)
	s.record(portable, "clean")
	lines := s.tool("report", "--calls", folder).Silent().Stdout
	for _, pattern := range []string{
		`(?m)^0\.\d{6} \[\d+:\d+\] clGetDeviceIDs\(platform=0x\w+, device_type=CL_DEVICE_TYPE_ALL, num_entries=1, devices=\{0x\w+\}, num_devices=NULL\) = CL_SUCCESS in [\d.]+ .?s, from first_device \(scenario.h:\d+\)$`,
		`clCreateBuffer\(context=0x\w+, flags=CL_MEM_READ_WRITE\|CL_MEM_ALLOC_HOST_PTR, size=16384, host_ptr=NULL\) = 0x\w+, CL_SUCCESS`,
		`kernel=0x\w+ "slow", work_dim=1, global_work_offset=NULL, global_work_size=\{4096\}, local_work_size=NULL, .* event=NULL\)`,
		`kernel=0x\w+ "quick", .* event=\{0x\w+\}\)`,
		`blocking_read=CL_TRUE, offset=0, size=1024`,
		`\[queue 1\] slow ran for 4.10 us on clocked`,
	} {
		assert.Regexp(t, pattern, lines)
	}
	launch := s.calls("clEnqueueNDRangeKernel")[0]
	assert.Equal(t, []string{"CL_SUCCESS", "{4096}"}, []string{launch.Status, launch.Arguments["global_work_size"]})
}

func TestControlCharactersInNamesAreEscaped(t *testing.T) {
	s := onClockedDriver(t)
	s.Run(s.Copy(program(t, portable), "odd\x1b[31m\n%p"), "strange_names").Silent()
	for _, flags := range [][]string{{"--timeline", "timeline.json"}, {"--json"}, {"--calls"}, {"--calls", "--json"}} {
		output := s.tool(append([]string{"report", folder}, flags...)...).Silent().Stdout + s.Exec("cat", "timeline.json").OK().Stdout
		assert.NotRegexp(t, "[\x00-\x09\x0b-\x1f\u0080-\u009f]", output, flags)
		assert.Equal(t, strings.ToValidUTF8(output, ""), output)
	}
	assert.Contains(t, s.tool("report", folder).Stdout, `  a\x1b[2J"\n\xff\u009b%s  `)
	report := s.TraceReport(folder)
	assert.Equal(t, []string{"a\x1b[2J\"\n\ufffd\u009b%s", "odd\x1b[31m\n%p"}, []string{report.Kernels[0].Name, report.Processes[0].Program})
}

func TestEachProcessHasItsOwnFile(t *testing.T) {
	s := onClockedDriver(t)
	assert.Equal(t, syscall.SIGKILL, s.run(linux, "forks").Signal)
	report := s.TraceReport(folder)
	var children []int
	for _, process := range report.Processes {
		if process.Stage == "exited" {
			children = append(children, process.Calls)
		}
		assert.Empty(t, process.CutShort)
	}
	assert.Len(t, report.Processes, 3)
	assert.ElementsMatch(t, []int{3, 5}, children)
	assert.Equal(t, 3+5+1, harness.Named(report.Functions, "clFinish").Count)
}

func TestAnExecKeepsTheEarlierFile(t *testing.T) {
	needsNoEmulator(t)
	report := onClockedDriver(t).record(linux, "replaces_itself")
	require.Len(t, report.Processes, 2)
	assert.Equal(t, report.Processes[0].PID, report.Processes[1].PID)
	assert.Equal(t, report.Processes[0].Calls, report.Processes[1].Calls)
}

func TestMoreThreadsThanBuffersLoseNoCall(t *testing.T) {
	report := onClockedDriver(t).record(linux, "many_threads")
	calls := harness.Named(report.Functions, "clSetKernelArg")
	assert.Equal(t, []int{200002, 200002}, []int{calls.Count, calls.Timed})
	assert.Empty(t, report.Problems())
}

func TestRecordingSurvivesLongjmpFromSignalHandlers(t *testing.T) {
	report := onClockedDriver(t).record(linux, "jumps_out_of_records")
	assert.Empty(t, report.Processes[0].CutShort)
	assert.Equal(t, 100, harness.Named(report.Functions, "clFinish").Timed)
	assert.Empty(t, report.Leaks)
}

// assertCutShort checks that many_calls ran to its end, and that the report says why its trace stops early.
func (s traced) assertCutShort(result harness.Result, reason string) {
	assert.Equal(s.t, "finished\n", result.Silent().Stdout)
	text := s.tool("report", folder)
	assert.Equal(s.t, 1, text.Code)
	assert.Regexp(s.t, "cut short.* "+reason, text.Stdout+text.Stderr)
	assert.Empty(s.t, s.TraceReport(folder).Problems(), "releases may be missing")
}

func TestTheSizeLimitEndsOnlyTheRecording(t *testing.T) {
	s := onClockedDriver(t)
	delete(s.Env, "CLMUX_TRACE")
	s.Write("etc/OpenCL/clmux.conf", "trace = "+s.Path(folder)+"\ntrace_limit = 1M\n")
	s.assertCutShort(s.run(portable, "many_calls", "100000"), "its limit of 1 MiB")
	info, err := os.Stat(s.files()[0])
	require.NoError(t, err)
	assert.InDelta(t, 1<<20-16<<10, info.Size(), 16<<10)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	assert.Greater(t, s.TraceReport(folder).Processes[0].Calls, 10000)
}

func TestTheSystemsLimitEndsOnlyTheRecording(t *testing.T) {
	t.Parallel()
	for blocks, reason := range map[string]string{"0": "a limit on the size of files", "100": "a limit on the size of files", "2000": "the system's limit"} {
		t.Run(blocks, func(t *testing.T) {
			s := onClockedDriver(t)
			command := slices.Concat([]string{"sh", "-c", `ulimit -f $0 && exec "$@"`, blocks}, harness.Launcher(), []string{program(t, portable)})
			s.assertCutShort(s.Exec(append(command, "many_calls", "100000")...), reason)
		})
	}
}

func TestAFullDiskEndsOnlyTheRecording(t *testing.T) {
	t.Parallel()
	for _, size := range []string{"100k", "1m"} {
		t.Run(size, func(t *testing.T) {
			s := onClockedDriver(t)
			s.Mkdir(folder)
			s.Env["CLMUX_TRACE"] = s.Mkdir("small")
			const script = `mount -t tmpfs -o size=$0 none small && "$@" && cp small/* ` + folder + ` && chmod a+r ` + folder + `/*`
			command := slices.Concat(s.PrivateMounts(), []string{"env", "LD_LIBRARY_PATH=" + s.Env["LD_LIBRARY_PATH"], "CLMUX_SYSROOT=" + s.Root,
				"CLMUX_TEST_LIBRARY=" + s.Env["CLMUX_TEST_LIBRARY"], "CLMUX_TRACE=small", "sh", "-c", script, size}, harness.Launcher())
			s.assertCutShort(s.Exec(append(command, program(t, portable), "many_calls", "100000")...), "the disk was full")
		})
	}
}

func TestTheProgramRunsIfTheTraceFolderCannotBeCreated(t *testing.T) {
	s := onClockedDriver(t)
	s.Env["CLMUX_TRACE"] = filepath.Join(s.Write("file", ""), "below")
	s.run(portable, "clean").Silent()
	s.Env["CLMUX_DEBUG"] = "errors"
	assert.Equal(t, "clmux: cannot write a trace in "+s.Env["CLMUX_TRACE"]+": not a directory\n", s.run(portable, "clean").OK().Stderr)
}

func TestOffRecordsNothing(t *testing.T) {
	s := onClockedDriver(t)
	s.Write("etc/OpenCL/clmux.conf", "trace = "+s.Path(folder)+"\n")
	for _, value := range []string{"off", ""} {
		s.Env["CLMUX_TRACE"] = value
		s.run(portable, "clean").Silent()
	}
	assert.Empty(t, s.files())
	assert.NoDirExists(t, s.Path("off"))
}

func TestCallsAfterALayerHasEndedAreRecorded(t *testing.T) {
	s := onClockedDriver(t)
	s.AddLayer(harness.Layer{Name: "spy", Generation: harness.InitWithProperties, Deinit: true, Quiet: true})
	late := harness.Native().Shared(t, "testdata/late.c")
	// The destructor of the last library on the link line runs last.
	s.Run(harness.Native().Compile(t, slices.Concat([]string{portable, harness.FakeSource("proof.c")}, harness.Native().Link, []string{late})...), "clean").Silent()
	assert.Equal(t, 1, harness.Named(s.TraceReport(folder).Functions, "clUnloadCompiler").Count)
}

func TestOtherTracesAreReadDespiteADamagedOne(t *testing.T) {
	s := onClockedDriver(t)
	s.run(portable, "many_calls", "10000").Silent()
	whole, err := os.ReadFile(s.files()[0])
	require.NoError(t, err)
	s.Write(folder+"/short.cltrace", string(whole[:len(whole)-1]))
	s.Write(folder+"/text.cltrace", "hello")
	require.NoError(t, syscall.Mkfifo(s.Path(folder, "pipe.cltrace"), 0o600))
	result := s.tool("report", folder)
	assert.Equal(t, 1, result.Code)
	assert.Regexp(t, `short.cltrace is cut short: the file is damaged at byte \d+: it should go on to byte \d+`, result.Stdout)
	assert.Contains(t, result.Stdout, "text.cltrace: it is not a trace")
	assert.Contains(t, result.Stdout, "pipe.cltrace: ")
	assert.Greater(t, harness.Named(s.TraceReport(folder).Functions, "clSetKernelArg").Count, 10002)
}

func TestATraceHasTheRankOfTheInnermostLauncher(t *testing.T) {
	s := onClockedDriver(t)
	s.Env["SLURM_PROCID"], s.Env["FLUX_TASK_RANK"] = "0", "1"
	assert.Equal(t, "1", s.record(portable, "clean").Processes[0].Rank)

	require.NoError(t, os.RemoveAll(s.Path(folder)))
	s.Env["OMPI_COMM_WORLD_RANK"], s.Env["RANK"] = "2", "3"
	assert.Equal(t, "3", s.record(portable, "clean").Processes[0].Rank)
}
