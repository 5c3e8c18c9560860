package install

// IsWindowsOnArm is false.
func IsWindowsOnArm() bool { return false }

// IsWindowsOwn is false.
func IsWindowsOwn(string) bool { return false }
