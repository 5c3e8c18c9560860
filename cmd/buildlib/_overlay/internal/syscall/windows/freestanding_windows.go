package windows

// Only package net uses these. Their standard values call recover, which needs the scheduler.
var (
	SupportTCPInitialRTONoSYNRetransmissions func() bool
	SupportUnixSocket                        func() bool
	SupportUnlimitedTransmitFile             func() bool
	initTCPKeepAlive                         func()
)
