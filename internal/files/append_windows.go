package files

import "golang.org/x/sys/windows"

// Appender adds to the end of a file or pipe. It keeps a handle, since a pipe's
// reader would see end-of-file at each close. A write allocates nothing.
type Appender struct{ file windows.Handle }

// NewAppender creates the file if need be. In its path, %p stands for the ID of the process. It never waits.
func NewAppender(path string, _ func()) (*Appender, error) {
	name, err := wide(withProcess(path, int(windows.GetCurrentProcessId())))
	if err != nil {
		return nil, err
	}
	appender := new(Appender)
	appender.file, err = openForAppend(name, windows.OPEN_ALWAYS)
	return appender, err
}

// Append writes text in one piece where the system allows.
func (a *Appender) Append(text []byte) error { return writeAll(a.file, text) }

func openForAppend(name *uint16, disposition uint32) (windows.Handle, error) {
	defer SuppressDialogs().Restore()
	return windows.CreateFile(name, windows.FILE_APPEND_DATA|windows.SYNCHRONIZE, shareAll, nil, disposition, windows.FILE_ATTRIBUTE_NORMAL, 0)
}
