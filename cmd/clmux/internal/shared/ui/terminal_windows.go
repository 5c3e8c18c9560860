package ui

import (
	"os"

	"golang.org/x/sys/windows"
)

func enableSequences(stream *os.File) bool {
	var mode uint32
	console := windows.Handle(stream.Fd())
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
