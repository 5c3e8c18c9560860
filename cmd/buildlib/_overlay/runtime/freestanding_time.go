package runtime

// Package time reads the clocks through these. The standard ones ask the goroutine whether its time is simulated.

func time_runtimeNow() (sec int64, nsec int32, mono int64) { return freestandingNow() }
func time_runtimeNano() int64                              { return nanotime1() }
func time_runtimeIsBubbled() bool                          { return false }
