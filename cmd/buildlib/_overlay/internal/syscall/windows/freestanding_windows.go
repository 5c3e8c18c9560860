package windows

// These serve package net. The stock values recover from panics.
var (
	SupportTCPInitialRTONoSYNRetransmissions func() bool
	SupportUnixSocket                        func() bool
	SupportUnlimitedTransmitFile             func() bool
	initTCPKeepAlive                         func()
)
