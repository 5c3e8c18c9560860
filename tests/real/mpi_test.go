//go:build linux

package real_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/tests/harness"
)

func TestEachRankOfAnMPIJobGetsOneDeviceAndATraceOfItsOwn(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	// The options keep every process on this machine, even inside a batch job.
	for launcher, options := range map[string][]string{
		"mpirun.openmpi": {"--allow-run-as-root", "--oversubscribe", "--mca", "plm", "isolated", "--mca", "oob_tcp_if_include", "lo"},
		"mpirun.mpich":   {"-launcher", "fork", "-hosts", "127.0.0.1", "-localhost", "127.0.0.1"},
	} {
		t.Run(launcher, func(t *testing.T) {
			s := with(t)
			s.AddDriver(harness.Driver{Name: "a", Devices: []harness.Device{{Name: "first"}, {Name: "cpu", Type: harness.CPU}, {Name: "second"}}})
			s.AddDriver(harness.Driver{Name: "b", Devices: []harness.Device{{Name: "third"}}})
			s.Env["CLMUX_DEVICES"], s.Env["TMPDIR"] = "type:gpu,rank:auto", s.Root
			// The launchers would survey the hardware with plug-ins that call OpenCL and open X displays.
			s.Env["HWLOC_PLUGINS_PATH"] = s.Mkdir("no-plugins")
			s.Env["SLURM_LOCALID"] = "0" // A batch script has this, and passes it on to every rank.
			s.Env["CLMUX_TRACE"] = s.Path("traces")
			const labelled = `"$0" devices | sed "s/^/rank $OMPI_COMM_WORLD_RANK$PMI_RANK /" | grep device`
			command := append([]string{harness.NeedTool(t, launcher)}, options...)
			result := s.Exec(append(command, "-n", "4", "sh", "-c", labelled, harness.Program(t, harness.FakeSource("list.c")))...).OK()
			assert.ElementsMatch(t, []string{"0 device first", "1 device second", "2 device third", "3 device first"}, result.Lines("rank "))
			var traced []string
			for _, process := range s.TraceReport("traces").Processes {
				traced = append(traced, process.Rank)
			}
			assert.ElementsMatch(t, []string{"0", "1", "2", "3"}, traced)
		})
	}
}
