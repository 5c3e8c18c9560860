package registry

import (
	"cmp"
	"path/filepath"

	winreg "golang.org/x/sys/windows/registry"

	"clmux/internal/host"
)

// CurrentProcess describes this process, which is privileged above medium integrity.
func CurrentProcess() Process {
	return Process{
		LookupEnv:  host.Getenv,
		Privileged: host.Privileged(),
		Names:      func() []string { return []string{filepath.Base(host.ProgramPath())} },
	}
}

// SystemFolder holds the machine's settings. It is under Program Files, because any user could create a folder under
// ProgramData.
func (p Process) SystemFolder() string {
	if root := p.PathVariable("CLMUX_SYSROOT"); root != "" {
		return filepath.Join(root, "Program Files", "OpenCL")
	}
	return filepath.Join(programFiles(), "OpenCL")
}

// UserFolder is the user's counterpart of SystemFolder, or "" if it is unknown or the process is privileged.
func (p Process) UserFolder() string {
	if data := p.PathVariable("APPDATA"); filepath.IsAbs(data) {
		return filepath.Join(data, "OpenCL")
	}
	return ""
}

// CacheFolder is clmux's among the user's caches, or "" if it is unknown or the process is privileged.
func (p Process) CacheFolder() string {
	if data := p.PathVariable("LOCALAPPDATA"); filepath.IsAbs(data) {
		return filepath.Join(data, "clmux")
	}
	return ""
}

// RuntimeFolder is the user's temporary folder, or "" if it is unknown or the process is privileged.
func (p Process) RuntimeFolder() string {
	if folder := cmp.Or(p.PathVariable("TMP"), p.PathVariable("TEMP")); filepath.IsAbs(folder) {
		return folder
	}
	return ""
}

// programFiles reads the folder from the registry, so it is the same for 32- and 64-bit processes and no environment
// variable can change it.
func programFiles() string {
	const fallback = `C:\Program Files`
	key, err := winreg.OpenKey(winreg.LOCAL_MACHINE, `SOFTWARE\Microsoft\Windows\CurrentVersion`, winreg.QUERY_VALUE|winreg.WOW64_64KEY)
	if err != nil {
		return fallback
	}
	defer func() { _ = key.Close() }()
	if folder, _, _ := key.GetStringValue("ProgramFilesDir"); filepath.IsAbs(folder) {
		return folder
	}
	return fallback
}
