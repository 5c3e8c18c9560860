package winapi

import (
	"runtime"

	"golang.org/x/sys/windows"

	"clmux/internal/arch"
)

// IsOnArm reports whether this is Windows on Arm, also in an emulated x64 or x86 process.
func IsOnArm() bool {
	var process, machine uint16
	return runtime.GOARCH == "arm64" || windows.IsWow64Process2(windows.CurrentProcess(), &process, &machine) == nil && arch.OfPE(machine).Name == "arm64"
}
