package spawn

import (
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"clmux/internal/files"
	"clmux/internal/winapi"
)

// Output runs a program with the host's environment, and no window, and returns
// its standard output. It kills the program at the time limit.
func Output(argv []string, limit time.Duration) ([]byte, error) {
	var reader, writer windows.Handle
	if err := windows.CreatePipe(&reader, &writer, nil, 0); err != nil {
		return nil, err
	}
	defer func() { _ = windows.CloseHandle(reader) }()
	process, err := start(argv, writer)
	_ = windows.CloseHandle(writer)
	if err != nil {
		return nil, err
	}
	defer func() { _ = windows.CloseHandle(process) }()
	output, err := readUntil(reader, process, time.Now().Add(limit))
	if err != nil {
		_ = windows.TerminateProcess(process, 1)
	}
	return output, err
}

// start gives the child stdout, and none of the host's handles.
func start(argv []string, stdout windows.Handle) (windows.Handle, error) {
	path, err := files.Extended(argv[0])
	if err != nil {
		return 0, err
	}
	program, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return 0, err
	}
	command, err := windows.UTF16PtrFromString(windows.ComposeCommandLine(argv))
	if err != nil {
		return 0, err
	}
	attributes, err := windows.NewProcThreadAttributeList(1)
	if err != nil {
		return 0, err
	}
	defer attributes.Delete()
	if err := windows.SetHandleInformation(stdout, windows.HANDLE_FLAG_INHERIT, windows.HANDLE_FLAG_INHERIT); err != nil {
		return 0, err
	}
	if err := attributes.Update(windows.PROC_THREAD_ATTRIBUTE_HANDLE_LIST, unsafe.Pointer(&stdout), unsafe.Sizeof(stdout)); err != nil {
		return 0, err
	}
	start := windows.StartupInfoEx{ProcThreadAttributeList: attributes.List()}
	start.Cb, start.Flags, start.StdOutput = uint32(unsafe.Sizeof(start)), windows.STARTF_USESTDHANDLES, stdout
	var child windows.ProcessInformation
	err = windows.CreateProcess(program, command, nil, nil, true,
		windows.CREATE_NO_WINDOW|windows.EXTENDED_STARTUPINFO_PRESENT, nil, nil, &start.StartupInfo, &child)
	if err != nil {
		return 0, err
	}
	_ = windows.CloseHandle(child.Thread)
	return child.Process, nil
}

// readUntil polls, because a read from an anonymous pipe has no timeout. It stops when the process exits and not when
// the pipe closes, since another child may have inherited the pipe.
func readUntil(pipe, process windows.Handle, deadline time.Time) ([]byte, error) {
	const pollMilliseconds = 10
	var output []byte
	buffer := make([]byte, 1024)
	for time.Now().Before(deadline) {
		state, err := windows.WaitForSingleObject(process, pollMilliseconds)
		if err != nil {
			return output, err
		}
		for hasInput(pipe) && time.Now().Before(deadline) {
			n, err := windows.Read(pipe, buffer)
			if err != nil {
				return output, err
			}
			output = append(output, buffer[:n]...)
		}
		if state == windows.WAIT_OBJECT_0 {
			return output, nil
		}
	}
	return output, windows.WAIT_TIMEOUT
}

func hasInput(pipe windows.Handle) bool {
	var available uint32
	return winapi.PeekNamedPipe(pipe, nil, 0, nil, &available, nil) == nil && available > 0
}
