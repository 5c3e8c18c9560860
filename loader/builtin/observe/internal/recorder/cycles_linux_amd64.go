package recorder

import "clmux/internal/files"

func cycles() uint64

func kernelCountsCycles() bool {
	source, _ := files.ReadSmall("/sys/devices/system/clocksource/clocksource0/current_clocksource", 64<<10)
	return string(source) == "tsc\n"
}
