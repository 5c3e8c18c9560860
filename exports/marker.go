package exports

// #include <stdint.h>
import "C"

import (
	"unsafe"

	"clmux/internal/release"
)

// clmuxMarker is never called. It keeps, among Go's strings, the text by which the tool knows a file that has the
// static library linked in. Stripping and --gc-sections leave those strings, as they do not leave Go's build information.
//
//export clmuxMarker
func clmuxMarker() C.uintptr_t {
	return C.uintptr_t(uintptr(unsafe.Pointer(unsafe.StringData(release.MarkerStart + release.MarkerName + " " + release.Version + "\n"))))
}
