package files

import (
	"golang.org/x/sys/windows"

	"clmux/internal/native"
)

// The errors that users of a Mapped tell apart.
const (
	ErrExists   = windows.ERROR_FILE_EXISTS
	ErrDiskFull = windows.ERROR_DISK_FULL
	ErrQuota    = windows.ERROR_DISK_QUOTA_EXCEEDED
	ErrTooLarge = windows.ERROR_FILE_TOO_LARGE
)

// Mapped is a file whose head is mapped, so that what is stored there outlives the process.
// It keeps a handle, since a virus scanner makes closing a written file slow.
type Mapped struct {
	Head     native.Block
	name     *uint16
	appender Appender
}

// MakeFolder makes one folder.
func MakeFolder(path string) error {
	name, err := wide(path)
	if err != nil {
		return err
	}
	return windows.CreateDirectory(name, nil)
}

// Create makes a new file, and maps its head: the header, and zeros up to size.
// It calls every Windows function that Append does, so Append never takes x/sys's lock to look one up.
func (m *Mapped) Create(path string, header []byte, size int) (err error) {
	if m.name, err = wide(path); err != nil {
		return err
	}
	defer SuppressDialogs().Restore()
	file, err := windows.CreateFile(m.name, windows.GENERIC_READ|windows.GENERIC_WRITE, shareAll, nil, windows.CREATE_NEW, windows.FILE_ATTRIBUTE_NORMAL, 0)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(file) }()
	if err := writeHead(header, size, func(data []byte) error { return writeAll(file, data) }); err != nil {
		return err
	}
	mapping, err := windows.CreateFileMapping(file, nil, windows.PAGE_READWRITE, 0, 0, nil)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(mapping) }()
	address, err := windows.MapViewOfFile(mapping, windows.FILE_MAP_WRITE, 0, 0, 0)
	if err != nil {
		return err
	}
	m.Head = native.Block{Address: address, Size: size}
	m.appender.file, err = openForAppend(m.name, windows.OPEN_EXISTING)
	return err
}

// Append adds to the end of the file, in one piece. It allocates nothing.
func (m *Mapped) Append(data []byte) error { return m.appender.Append(data) }

// Close closes the file, and leaves it mapped.
func (m *Mapped) Close() { _ = windows.CloseHandle(m.appender.file) }

// Remove closes, unmaps and deletes a file that Create has mapped.
func (m *Mapped) Remove() {
	m.Close()
	_ = windows.UnmapViewOfFile(m.Head.Address)
	_ = windows.DeleteFile(m.name)
}
