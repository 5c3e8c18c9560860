package install

import (
	"os"
	"path/filepath"

	"clmux/internal/dllsearch"
	"clmux/internal/winapi"
)

// IsWindowsOnArm reports whether this is Windows on Arm, where x64 and ARM64 programs share System32 and the registry.
func IsWindowsOnArm() bool { return winapi.IsOnArm() }

// IsWindowsOwn reports whether a file lies in Windows' system folder. Every program may get it, so no advice renames it.
func IsWindowsOwn(path string) bool {
	folder, _ := os.Stat(filepath.Dir(path))
	system, _ := os.Stat(dllsearch.SystemFolder())
	return os.SameFile(folder, system)
}
