package ldso

// StartsPrivileged always returns false, since Windows has no setuid bit.
func StartsPrivileged(string) bool { return false }
