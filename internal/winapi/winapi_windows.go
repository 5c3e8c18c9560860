package winapi

//sys GetDllDirectory(length uint32, folder *uint16) (needed uint32, err error) = kernel32.GetDllDirectoryW?
//sys OutputDebugString(text *uint16) = kernel32.OutputDebugStringW?
//sys PeekNamedPipe(pipe windows.Handle, buffer *byte, size uint32, read *uint32, available *uint32, leftInMessage *uint32) (err error) = kernel32.PeekNamedPipe?
//sys SetThreadErrorMode(mode uint32, previous *uint32) (err error) = kernel32.SetThreadErrorMode?
//sys SetUnhandledExceptionFilter(filter uintptr) = kernel32.SetUnhandledExceptionFilter?

// PrepareOutputDebugString looks the function up without calling it, so that its first call takes no lock.
func PrepareOutputDebugString() { _ = procOutputDebugStringW.Find() }
