// What the library's C files and its Go side share.
#ifndef CLMUX_H
#define CLMUX_H

#include <stdbool.h>

#include "zapi.h"

#ifdef _WIN32
#define CLMUX_VISIBLE // The .def file lists the exports.
#define CLMUX_HIDDEN
#else
#define CLMUX_VISIBLE __attribute__((visibility("default")))
#define CLMUX_HIDDEN __attribute__((visibility("hidden")))
#pragma GCC visibility push(hidden)
#endif
// Aligning an entry point keeps its first comparison and jump in one cache line.
#define CLMUX_ALIGNED __attribute__((aligned(64)))
// noipa also stops GCC from changing the function's signature, so that a tail call to it can be a jump.
#if __has_attribute(noipa)
#define CLMUX_NOINLINE __attribute__((noipa))
#else
#define CLMUX_NOINLINE __attribute__((noinline))
#endif
#define CLMUX_COLD CLMUX_NOINLINE __attribute__((cold))
#define CLMUX_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define CLMUX_RELAXED(variable) __atomic_load_n(&(variable), __ATOMIC_RELAXED)
#define CLMUX_ACQUIRE(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
#define CLMUX_RELEASE(variable, value) __atomic_store_n(&(variable), (value), __ATOMIC_RELEASE)

// The address of a function of any type.
typedef uintptr_t clmux_fn;

#include "calls.h"
#include "os.h"
#include "shortcuts.h"

#ifndef _WIN32
#pragma GCC visibility pop
#endif

#endif
