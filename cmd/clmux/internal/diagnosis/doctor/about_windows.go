package doctor

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/windows"

	"clmux/internal/winapi"
)

func systemName(string) string {
	version := windows.RtlGetVersion()
	name := fmt.Sprintf("Windows %d.%d.%d", version.MajorVersion, version.MinorVersion, version.BuildNumber)
	if winapi.IsOnArm() {
		name += " on Arm"
	}
	if windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version").Find() == nil {
		name += ", under Wine"
	}
	return name
}

func libcName() string {
	const library = "ucrtbase.dll"
	size, err := windows.GetFileVersionInfoSize(library, nil)
	if err != nil {
		return "no " + library
	}
	block := unsafe.Pointer(&make([]byte, size)[0])
	var info *windows.VS_FIXEDFILEINFO
	if windows.GetFileVersionInfo(library, 0, size, block) != nil || windows.VerQueryValue(block, `\`, unsafe.Pointer(&info), &size) != nil {
		return library
	}
	return fmt.Sprintf("%s %d.%d.%d.%d", library, info.FileVersionMS>>16, info.FileVersionMS&0xFFFF, info.FileVersionLS>>16, info.FileVersionLS&0xFFFF)
}
