package ldso

// StartsPrivileged is false: a file on Windows has no setuid bit to go by.
func StartsPrivileged(string) bool { return false }
