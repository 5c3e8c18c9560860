package launch

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// passedOn are the signals that ask a program for something.
var passedOn = []os.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM}

func supervise(path string, command []string) (Ending, error) {
	signals := make(chan os.Signal, len(passedOn))
	for _, each := range passedOn {
		if !signal.Ignored(each) { // The program then ignores it too.
			signal.Notify(signals, each)
		}
	}
	defer close(signals)
	defer signal.Stop(signals)
	var program *os.Process
	if err := orAsScript(path, command, func(path string, command []string) (err error) {
		program, err = os.StartProcess(path, command, &os.ProcAttr{Files: []*os.File{os.Stdin, os.Stdout, os.Stderr}})
		return err
	}); err != nil {
		return Ending{Status: StatusCannotRun}, err
	}
	go passOn(signals, program)
	state, err := program.Wait()
	if err != nil {
		return Ending{Status: StatusCannotRun}, err
	}
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return Ending{128 + int(status.Signal()), fmt.Sprintf("%s (%s)", unix.SignalName(status.Signal()), status.Signal())}, nil
	}
	return Ending{Status: state.ExitCode()}, nil
}

// passOn gives the program each signal that came to this process alone. One from a terminal, or to the
// whole group, has reached it already. Go does not say who sent a signal, so a witness in the group does.
func passOn(signals <-chan os.Signal, program *os.Process) {
	const patience = 200 * time.Millisecond
	seen, dismiss := startWitness()
	for received := range signals {
		select {
		case <-seen:
			dismiss()
			seen, dismiss = startWitness()
		case <-time.After(patience):
			_ = program.Signal(received)
		}
	}
	dismiss()
}

// startWitness starts a process that ends at a signal, or with this one. If it cannot, nothing is ever seen.
func startWitness() (seen <-chan struct{}, dismiss func()) {
	witness, ended := exec.Command("/bin/sh", "-c", "trap exit QUIT; read -r _"), make(chan struct{})
	witness.Env = []string{}
	input, err := witness.StdinPipe()
	if err != nil || witness.Start() != nil {
		return ended, func() {}
	}
	go func() {
		_ = witness.Wait()
		close(ended)
	}()
	return ended, func() { _ = input.Close() }
}

// Repeat ends this process by the signal that ended the program, if one did. Otherwise it returns the status to exit with.
func (e Ending) Repeat() int {
	if e.Cause == "" {
		return e.Status
	}
	// Go would answer some signals with a dump of its own, and a core of this process would replace the program's.
	number := uintptr(e.Status - 128)
	var defaultAction [4]uint64
	const setSize = 8
	runtime.LockOSThread()
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, number, uintptr(unsafe.Pointer(&defaultAction)), 0, setSize, 0, 0)
	_ = unix.Tgkill(unix.Getpid(), unix.Gettid(), unix.Signal(number))
	return e.Status
}
