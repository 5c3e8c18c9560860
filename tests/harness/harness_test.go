package harness

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAProgramOnAnotherLoaderFailsItsProof(t *testing.T) {
	s := New(t)
	s.Copy(LibraryPath(t), "other/libOpenCL.so.1")
	s.Env["LD_LIBRARY_PATH"] = s.Path("other")
	result := s.Run(Program(t, FakeSource("list.c")))
	assert.Equal(t, 99, result.Code)
	assert.Contains(t, result.Stderr, "other/libOpenCL.so.1")
}

func TestResultsTellHowAProcessEnded(t *testing.T) {
	s := New(t)
	assert.Equal(t, 3, s.Exec("sh", "-c", "exit 3").Code)
	assert.Equal(t, syscall.SIGTERM, s.Exec("sh", "-c", "kill $$").Signal)
	s.Timeout = 50 * time.Millisecond
	assert.True(t, s.Exec("sh", "-c", "sleep 600 & wait").TimedOut)
}

func TestACopyReplacesAProgramThatStillRuns(t *testing.T) {
	s := New(t)
	s.Start(s.Copy(NeedTool(t, "sleep"), "sleep"), "600")
	assert.Equal(t, 1, s.Exec(s.Copy(NeedTool(t, "false"), "sleep")).Code)
	assert.Equal(t, 0, s.Exec(s.Copy(NeedTool(t, "true"), "sleep")).Code)
}

func TestTheEnvironmentIsClean(t *testing.T) {
	t.Setenv("OCL_ICD_VENDORS", "inherited")
	s := NewSerial(t)
	result := s.Exec("env").OK()
	assert.NotContains(t, result.Stdout, "inherited")
	assert.Equal(t, []string{s.Root}, result.Lines("CLMUX_SYSROOT="))
}

func TestAnEditedHeaderIsCompiledAfresh(t *testing.T) {
	s := New(t)
	command := []string{"cc", s.Write("main.c", `#include "value.h"`)}
	s.Write("value.h", "1")
	before := fingerprint(command)
	assert.Equal(t, before, fingerprint(command))
	s.Write("value.h", "2")
	assert.NotEqual(t, before, fingerprint(command))
}

func TestTheSweepNoticesACallThatGoesAstray(t *testing.T) {
	s := New(t)
	s.AddDriver(Driver{Name: "crossed", Slots: map[string]Slot{"clFlush": AliasOf("clFinish")}})
	assert.Equal(t, "diverted to clFinish", s.Sweep()["crossed"]["clFlush"])
}

func TestTheSweepNoticesTheWrongDriversCode(t *testing.T) {
	s := New(t)
	s.AddDriver(Driver{Name: "a"})
	s.AddDriver(Driver{Name: "b"})
	assert.Equal(t, "reached b", s.Sweep("misroute")["a"]["clFlush"])
}
