package winapi

//sys GetMappedFileName(process windows.Handle, address uintptr, name *uint16, size uint32) (length uint32, err error) = kernel32.K32GetMappedFileNameW?
//sys LdrGetDllPath(library *uint16, flags uint32, path **uint16, packageFolders **uint16) (status windows.NTStatus, err error) [false] = ntdll.LdrGetDllPath?
//sys LdrLoadDll(path *uint16, characteristics *uint32, library *windows.NTUnicodeString, module *windows.Handle) (status windows.NTStatus, err error) [false] = ntdll.LdrLoadDll?
//sys NtQuerySecurityObject(object windows.Handle, parts uint32, descriptor *byte, size uint32, needed *uint32) (status windows.NTStatus, err error) [false] = ntdll.NtQuerySecurityObject?
//sys NtQuerySystemInformation(class int32, info *int64, size uint32, written *uint32) (status windows.NTStatus, err error) [false] = ntdll.NtQuerySystemInformation?
//sys OutputDebugString(text *uint16) = kernel32.OutputDebugStringW?
//sys PeekNamedPipe(pipe windows.Handle, buffer *byte, size uint32, read *uint32, available *uint32, leftInMessage *uint32) (err error) = kernel32.PeekNamedPipe?
//sys RtlCaptureStackBackTrace(skipped uint32, room uint32, frames *uintptr, hash *uint32) (count uint16, err error) [false] = ntdll.RtlCaptureStackBackTrace?
//sys RtlReleasePath(path *uint16) = ntdll.RtlReleasePath?
//sys SetThreadErrorMode(mode uint32, previous *uint32) (err error) = kernel32.SetThreadErrorMode?
//sys SetUnhandledExceptionFilter(filter uintptr) = kernel32.SetUnhandledExceptionFilter?

// PrepareOutputDebugString looks the function up without calling it, so that its first call takes no lock.
func PrepareOutputDebugString() { _ = procOutputDebugStringW.Find() }
