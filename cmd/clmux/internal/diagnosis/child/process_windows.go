package child

import (
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// group is a child and the processes that it starts.
type group struct{ kill func() }

// startInGroup starts the command in a job object. Its processes are killed when the job's handle is closed, and so
// also when the tool ends.
func startInGroup(command *exec.Cmd, reports *os.File) (*group, error) {
	pipe := reports.Fd()
	if err := windows.SetHandleInformation(windows.Handle(pipe), windows.HANDLE_FLAG_INHERIT, windows.HANDLE_FLAG_INHERIT); err != nil {
		return nil, err
	}
	job, err := newJob()
	if err != nil {
		return nil, err
	}
	command.Args = append(command.Args, strconv.FormatUint(uint64(pipe), 10))
	command.SysProcAttr = &syscall.SysProcAttr{
		AdditionalInheritedHandles: []syscall.Handle{syscall.Handle(pipe)},
		CreationFlags:              windows.DETACHED_PROCESS,
	}
	if err := command.Start(); err != nil {
		_ = windows.CloseHandle(job)
		return nil, err
	}
	// This fails if the tool is in a job that forbids nesting. Only the child itself is killed then.
	_ = command.Process.WithHandle(func(handle uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(handle)) })
	return &group{kill: sync.OnceFunc(func() {
		_ = command.Process.Kill()
		_ = windows.CloseHandle(job)
	})}, nil
}

func newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		_ = windows.CloseHandle(job)
		return 0, err
	}
	return job, nil
}

func endingOf(state *os.ProcessState) Ending {
	if state == nil {
		return Ending{Code: -1}
	}
	if name := exceptionName(uint32(state.ExitCode())); name != "" {
		return Ending{Signal: name}
	}
	return Ending{Code: int(int32(state.ExitCode()))}
}

func inheritedPipe(args []string) (*os.File, error) {
	if len(args) != 1 {
		return nil, errNoParent
	}
	handle, err := strconv.ParseUint(args[0], 10, 32)
	if err != nil || windows.SetHandleInformation(windows.Handle(handle), windows.HANDLE_FLAG_INHERIT, 0) != nil {
		return nil, errNoParent
	}
	return os.NewFile(uintptr(handle), "reports"), nil
}
