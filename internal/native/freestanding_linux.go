//go:build freestanding

package native

/*
#cgo CFLAGS: -O2 -fvisibility=hidden
#define _GNU_SOURCE
#include <dlfcn.h>
#include <locale.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

// Valgrind's request to stop or resume reporting on this thread. Outside Valgrind these instructions change nothing.
static void mute_valgrind(intptr_t change)
{
	enum { CHANGE_ERROR_DISABLEMENT = 0x1801 };
	const uintptr_t request[6] = {CHANGE_ERROR_DISABLEMENT, change};
#if defined(__x86_64__)
	__asm__ volatile("rol $3, %%rdi; rol $13, %%rdi; rol $61, %%rdi; rol $51, %%rdi; xchg %%rbx, %%rbx" : : "a"(request) : "rdx", "memory");
#elif defined(__i386__)
	__asm__ volatile("rol $3, %%edi; rol $13, %%edi; rol $29, %%edi; rol $19, %%edi; xchg %%ebx, %%ebx" : : "a"(request) : "edx", "memory");
#elif defined(__aarch64__)
	__asm__ volatile("mov x4, %0; ror x12, x12, 3; ror x12, x12, 13; ror x12, x12, 51; ror x12, x12, 61; orr x10, x10, x10"
	                 : : "r"(request) : "x3", "x4", "memory");
#elif defined(__arm__)
	__asm__ volatile("mov r4, %0; ror r12, r12, #3; ror r12, r12, #13; ror r12, r12, #29; ror r12, r12, #19; orr r10, r10, r10"
	                 : : "r"(request) : "r3", "r4", "memory");
#elif defined(__riscv)
	__asm__ volatile("mv a4, %0; .option push; .option norvc; srli zero, zero, 3; srli zero, zero, 13; srli zero, zero, 51; srli zero, zero, 61;"
	                 "or a0, a0, a0; .option pop" : : "r"(request) : "a3", "a4", "memory");
#endif
}

// environ is a weak alias of this, which GNU ld cannot link into an arm64 or riscv64 program that is not position-independent.
extern char **__environ;

const struct {
	void *dlopen, *dlsym, *dlclose, *dlerror, *dladdr, *dlinfo, *getenv, *getauxval, *set_cancel_state;
	void *newlocale, *uselocale, *freelocale, *environment;
	void *mmap, *munmap, *mute_valgrind;
} clmux_libc = {dlopen, dlsym, dlclose, dlerror, dladdr, dlinfo, getenv, getauxval, pthread_setcancelstate,
                newlocale, uselocale, freelocale, &__environ, mmap, munmap, mute_valgrind};
*/
import "C"

import "unsafe"

// libc is clmux_libc, whose fields are in this order.
var libc = (*struct {
	LibcFunctions
	mmap, munmap, muteValgrind uintptr
})(unsafe.Pointer(&C.clmux_libc))

// Libc returns the functions that the library was linked with.
func Libc() *LibcFunctions { return &libc.LibcFunctions }

// Prepare does nothing on Linux. On Windows it looks up functions ahead of their use.
func Prepare() {}

// mapPages goes through libc, so that a host's sanitizer sees the pages come and go.
func mapPages(size int) uintptr {
	const noFile, failed = ^uintptr(0), ^uintptr(0)
	// The offset may be 64 bits wide on a 32-bit target, and on Arm a word of padding comes before it.
	if address := Call(libc.mmap, 0, uintptr(size), C.PROT_READ|C.PROT_WRITE, C.MAP_PRIVATE|C.MAP_ANONYMOUS, noFile, 0, 0, 0); address != failed {
		return address
	}
	return 0
}

func unmapPages(block Block) { Call(libc.munmap, block.Address, uintptr(block.Size)) }

// Unchecked calls run with Valgrind's reports off, for code that reads unmapped
// or uninitialised memory on purpose.
func Unchecked(run func()) {
	Call(libc.muteValgrind, 1)
	run()
	Call(libc.muteValgrind, ^uintptr(0))
}
