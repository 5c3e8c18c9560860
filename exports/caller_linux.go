package exports

/*
#include "clmux.h"
#include "os_linux.h"

typedef struct {
	uintptr_t w[16];
} clmux_words;

// A function ignores the arguments that it does not take, and the caller pops them all.
static uintptr_t clmux_call_words(uintptr_t function, clmux_words a)
{
	typedef uintptr_t w;
	return CLMUX_OUTSIDE_GO(((w(*)(w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w))function)(
		a.w[0], a.w[1], a.w[2], a.w[3], a.w[4], a.w[5], a.w[6], a.w[7],
		a.w[8], a.w[9], a.w[10], a.w[11], a.w[12], a.w[13], a.w[14], a.w[15]));
}
*/
import "C"

import (
	"unsafe"

	"clmux/internal/native"
)

func init() {
	native.FastCaller = func(function uintptr, words native.Words) uintptr {
		return uintptr(C.clmux_call_words(C.uintptr_t(function), *(*C.clmux_words)(unsafe.Pointer(&words))))
	}
}
