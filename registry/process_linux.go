package registry

import (
	"path/filepath"

	"clmux/internal/files"
	"clmux/internal/host"
)

const systemFolder = "/etc/OpenCL"

// CurrentProcess describes this process. A privileged process ignores all environment variables.
func CurrentProcess() Process {
	if host.Privileged() {
		return Process{
			Privileged: true,
			LookupEnv:  func(string) (string, bool) { return "", false },
			Names:      func() []string { return []string{executableName()} },
		}
	}
	return Process{
		LookupEnv:  host.Getenv,
		Names:      func() []string { return []string{executableName(), filepath.Base(host.InvocationName())} },
		Executable: executable,
	}
}

// executable returns "" where /proc is not mounted.
func executable() string {
	path, _ := files.ReadLink("/proc/self/exe")
	return path
}

func executableName() string {
	_, name := filepath.Split(executable())
	return name
}

// SystemFolder holds the machine's vendors, layers and settings.
func (p Process) SystemFolder() string { return p.underSysroot(systemFolder) }

// UserFolder is the user's counterpart of SystemFolder, or "" if it is unknown or the process is privileged.
func (p Process) UserFolder() string { return p.inUsersFolder("XDG_CONFIG_HOME", ".config", "OpenCL") }

// CacheFolder is clmux's among the user's caches, or "" if it is unknown or the process is privileged.
func (p Process) CacheFolder() string { return p.inUsersFolder("XDG_CACHE_HOME", ".cache", "clmux") }

// inUsersFolder returns a path in the folder that a variable names, or else in its default under the home folder.
func (p Process) inUsersFolder(variable, fallback, name string) string {
	if folder := p.PathVariable(variable); filepath.IsAbs(folder) {
		return filepath.Join(folder, name)
	}
	if home := p.PathVariable("HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, fallback, name)
	}
	return ""
}

// RuntimeFolder is where the user's processes share short-lived files, or "" if there is none or the process is privileged.
func (p Process) RuntimeFolder() string {
	if folder := p.PathVariable("XDG_RUNTIME_DIR"); filepath.IsAbs(folder) {
		return folder
	}
	return ""
}

func (p Process) underSysroot(path string) string { return p.PathVariable("CLMUX_SYSROOT") + path }
