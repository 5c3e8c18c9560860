package limits

// Tight returns nothing: Windows has no ulimit.
func Tight() []Limit { return nil }

// Check returns nil.
func Check() error { return nil }

// Prepare has nothing to do.
func Prepare([]string, uint64) {}

// OpenFiles is 0, for no limit.
func OpenFiles() uint64 { return 0 }

// HasLittleAddressSpace is false.
func HasLittleAddressSpace() bool { return false }
