package spawn

import (
	"time"

	"golang.org/x/sys/unix"

	"clmux/internal/dynlib"
	"clmux/internal/files"
	"clmux/internal/host"
	"clmux/internal/native"
)

// Output runs a program with the host's environment, or with none if the host is privileged, and returns all that it
// prints. It kills the program at the time limit. It returns no exit status, because the host's own wait or SIGCHLD
// handler may reap the child first.
func Output(argv []string, limit time.Duration) ([]byte, error) {
	var pipe [2]int
	if err := unix.Pipe2(pipe[:], unix.O_CLOEXEC); err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(pipe[0]) }()
	pid, err := start(argv, pipe[1])
	_ = unix.Close(pipe[1])
	if err != nil {
		return nil, err
	}
	output, err := readUntil(pipe[0], time.Now().Add(limit))
	if err != nil {
		_ = unix.Kill(pid, unix.SIGKILL)
	}
	_, _ = files.Uninterrupted(func() (int, error) { return unix.Wait4(pid, nil, 0, nil) })
	return output, err
}

// start uses posix_spawn, because Go's own fork needs the scheduler.
func start(argv []string, output int) (int, error) {
	pointers := native.NewSlice[uintptr](len(argv) + 1)
	defer native.Free(&pointers[0])
	for i, arg := range argv {
		text := native.NewString(arg)
		defer text.Free()
		pointers[i] = text.Address
	}
	// actions is larger than any libc's posix_spawn_file_actions_t.
	state := native.New[struct {
		actions [32]uintptr
		pid     int32
	}]()
	defer native.Free(state)
	actions := native.AddressOf(&state.actions)
	native.Call(dynlib.GlobalSymbol("posix_spawn_file_actions_init"), actions)
	defer native.Call(dynlib.GlobalSymbol("posix_spawn_file_actions_destroy"), actions)
	redirect := dynlib.GlobalSymbol("posix_spawn_file_actions_adddup2")
	errno := int32(native.Call(redirect, actions, uintptr(output), uintptr(unix.Stdout)))
	if errno == 0 {
		errno = int32(native.Call(redirect, actions, uintptr(output), uintptr(unix.Stderr)))
	}
	if errno == 0 {
		environ := *native.At[uintptr](dynlib.GlobalSymbol("environ"))
		if host.Privileged() {
			environ = native.AddressOf(&pointers[len(argv)]) // the NULL that ends argv
		}
		errno = int32(native.Call(dynlib.GlobalSymbol("posix_spawn"), native.AddressOf(&state.pid), pointers[0], actions, 0, native.AddressOf(&pointers[0]), environ))
	}
	if errno != 0 {
		return 0, unix.Errno(errno)
	}
	return int(state.pid), nil
}

func readUntil(fd int, deadline time.Time) ([]byte, error) {
	var output []byte
	buffer := make([]byte, 1024)
	for {
		ready, err := files.Uninterrupted(func() (int, error) {
			wait := unix.NsecToTimespec(max(time.Until(deadline), 0).Nanoseconds())
			return unix.Ppoll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, &wait, nil)
		})
		if err != nil {
			return output, err
		}
		if ready == 0 {
			return output, unix.ETIMEDOUT
		}
		n, err := files.Uninterrupted(func() (int, error) { return unix.Read(fd, buffer) })
		if err != nil || n == 0 {
			return output, err
		}
		output = append(output, buffer[:n]...)
	}
}
