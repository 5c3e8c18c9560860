package doctor

import (
	"strconv"

	"clmux/cmd/clmux/internal/install"
)

var loaderNames = []string{install.LibraryName}

var bits = strconv.Itoa(strconv.IntSize)

// Display drivers register themselves through their adapter; these are the older kind.
var knownDrivers = []knownDriver{
	{title: "Intel's CPU runtime", name: "intelocl" + bits + ".dll"},
	{title: "PoCL", name: "pocl.dll"},
}

// checkDeviceNodes has nothing to do: Windows lets every user reach a display adapter.
func (*examination) checkDeviceNodes() {}
