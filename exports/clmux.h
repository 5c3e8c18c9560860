// What the library's C files and its Go side share.
#ifndef CLMUX_H
#define CLMUX_H

#include <stdbool.h>

#include "zapi.h"

#ifdef _WIN32
#define CLMUX_VISIBLE // The .def file exports.
#else
#define CLMUX_VISIBLE __attribute__((visibility("default")))
#pragma GCC visibility push(hidden)
#endif
// The first comparison and its jump then share a cache line.
#define CLMUX_ENTRY CLMUX_VISIBLE __attribute__((aligned(64)))
// noipa also keeps the signature, so that a call to it can be a jump.
#if __has_attribute(noipa)
#define CLMUX_APART __attribute__((noipa))
#else
#define CLMUX_APART __attribute__((noinline))
#endif
#define CLMUX_COLD CLMUX_APART __attribute__((cold))
#define CLMUX_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define CLMUX_ACQUIRE(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
#define CLMUX_RELEASE(variable, value) __atomic_store_n(&(variable), (value), __ATOMIC_RELEASE)

// Any function. Go sees an address.
typedef uintptr_t clmux_fn;

// How every OpenCL object begins. Only cl_khr_icd 2.0 has the second word.
typedef struct {
	const clmux_fn *dispatch;
	const clmux_fn *dispatch_data;
} clmux_object;

// Nothing lies in the first page, so such a handle is as invalid as NULL.
#define CLMUX_HIGHEST_NULL ((uintptr_t)4095)
#define CLMUX_MANAGED_TAG ((uintptr_t)0x4F50454E434C3331)

static inline const void *clmux_key(const void *object)
{
	return ((const clmux_object *)object)->dispatch;
}

static inline void *clmux_result(void *value, cl_int status, cl_int *errcode_ret)
{
	if (errcode_ret) *errcode_ret = status;
	return value;
}

#include "gate.h"
#include "layers.h"
#include "os.h"
#include "platforms.h"
#include "sanitizers.h"
#include "vendors.h"

#ifndef _WIN32
#pragma GCC visibility pop
#endif

#endif
