package exports

/*
#include "clmux.h"
#include "os_linux.h"

// A function ignores the arguments that it does not take, and the caller pops them all.
// The words are on a Go stack, which may move once the function calls back.
static uintptr_t clmux_call_words(uintptr_t function, const uintptr_t *a)
{
	typedef uintptr_t w;
	return CLMUX_OUTSIDE_GO(((w(*)(w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w))function)(
		a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7],
		a[8], a[9], a[10], a[11], a[12], a[13], a[14], a[15]));
}
*/
import "C"

import (
	"unsafe"

	"clmux/internal/native"
)

func init() {
	native.FastCaller = func(function uintptr, words *native.Words) uintptr {
		return uintptr(C.clmux_call_words(C.uintptr_t(function), (*C.uintptr_t)(unsafe.Pointer(words))))
	}
}
