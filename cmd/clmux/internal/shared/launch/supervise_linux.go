package launch

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// supervise runs the program as a child, in this process group, and waits for it.
//
// As time(1) does, it ignores SIGINT and SIGQUIT meanwhile, because a terminal sends those to the whole group.
// As strace(1) does, it forwards SIGTERM and SIGHUP. It also forwards the signals with which a job scheduler warns a
// program. A forwarded signal that was sent to the whole group may therefore reach the program twice.
//
// All of these signals stay caught after it returns. timeout(1) signals its child and then the group,
// and the second signal must not end this process before it has reported on the program.
func supervise(path string, command []string) (Ending, error) {
	fromTerminal := NotIgnored(unix.SIGINT, unix.SIGQUIT)
	toForward := NotIgnored(unix.SIGHUP, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM)
	discarded, received := make(chan os.Signal, 1), make(chan os.Signal, len(toForward))
	catch(received, toForward)
	// The program would inherit SIG_IGN, so these are only caught until it has started.
	catch(discarded, fromTerminal)
	var program *os.Process
	if err := startOrRunAsScript(path, command, func(path string, command []string) (err error) {
		program, err = os.StartProcess(path, command, &os.ProcAttr{Files: []*os.File{os.Stdin, os.Stdout, os.Stderr}})
		return err
	}); err != nil {
		return Ending{Status: StatusCannotRun}, err
	}
	go func() {
		for each := range received {
			_ = program.Signal(each) // It fails once the program has ended.
		}
	}()
	// With SIG_IGN, the Ctrl+C that ends the program cannot still be pending when the caller listens for the next one.
	for _, each := range fromTerminal {
		signal.Ignore(each)
	}
	state, err := program.Wait()
	catch(discarded, fromTerminal)
	if err != nil {
		return Ending{Status: StatusCannotRun}, err
	}
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return Ending{128 + int(status.Signal()), fmt.Sprintf("%s (%s)", unix.SignalName(status.Signal()), status.Signal())}, nil
	}
	return Ending{Status: state.ExitCode()}, nil
}

// catch is signal.Notify, except that an empty list means no signal and not every signal.
func catch(channel chan<- os.Signal, signals []os.Signal) {
	for _, each := range signals {
		signal.Notify(channel, each)
	}
}

// Reraise ends this process by the signal that ended the program, if one did. Otherwise it returns the status to exit with.
func (e Ending) Reraise() int {
	if e.Cause == "" {
		return e.Status
	}
	// Restore SIG_DFL with the system call, because Go's handler prints a traceback for some signals. Disable core
	// dumps, so that a core of this process does not overwrite the program's.
	number := uintptr(e.Status - 128)
	var defaultAction [4]uint64
	const setSize = 8
	runtime.LockOSThread()
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, number, uintptr(unsafe.Pointer(&defaultAction)), 0, setSize, 0, 0)
	_ = unix.Tgkill(unix.Getpid(), unix.Gettid(), unix.Signal(number))
	return e.Status
}
