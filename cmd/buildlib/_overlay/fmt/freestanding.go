// Package fmt declares only what x/sys/windows needs in order to compile. The standard package keeps a pool for each processor.
package fmt

import _ "unsafe" // for go:linkname

// The build fails if either of these is linked.

func Errorf(string, ...any) (_ error)   { needsScheduler(); return }
func Sprintf(string, ...any) (_ string) { needsScheduler(); return }

//go:linkname needsScheduler runtime.freestandingNeedsScheduler
func needsScheduler()
