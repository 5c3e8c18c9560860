//go:build !arm64

package child

// endOnExceptionsThatReachGo has nothing to do: such an exception goes on to the unhandled-exception filter.
func endOnExceptionsThatReachGo() {}
