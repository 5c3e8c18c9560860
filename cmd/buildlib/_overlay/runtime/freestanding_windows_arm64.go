package runtime

// The standard one calls Windows on the scheduler's stack.
func cputicks() int64 { return nanotime() }
