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

// Mapped is a file whose head is mapped, so that what is stored there outlives the process. It keeps no handle.
type Mapped struct {
	Head native.Block
	name *uint16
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
	if err == nil {
		m.Head = native.Block{Address: address, Size: size}
	}
	return err
}

// Append adds to the end of the file, in one piece. It allocates nothing.
func (m *Mapped) Append(data []byte) error {
	file, err := openForAppend(m.name, windows.OPEN_EXISTING)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(file) }()
	return writeAll(file, data)
}

// Remove unmaps and deletes a file that Create has mapped.
func (m *Mapped) Remove() {
	_ = windows.UnmapViewOfFile(m.Head.Address)
	_ = windows.DeleteFile(m.name)
}
