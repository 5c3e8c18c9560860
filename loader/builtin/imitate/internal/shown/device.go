// Package shown works out what the program sees of a real device: its description, lowered to what the real one can do.
package shown

// Device is a real device as it is shown. It does not change, and is never freed.
type Device struct {
	Traits
	Real Traits
}
