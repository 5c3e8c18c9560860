// What the fake driver, the fake layer and the programs that call them share.
// Package harness builds and configures all three.
#ifndef FAKE_H
#define FAKE_H

#ifdef FAKE_CDECL
#define CL_API_CALL __cdecl
#define CL_CALLBACK __stdcall
#endif

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <CL/cl_egl.h>
#include <CL/cl_ext.h>
#include <CL/cl_gl.h>

#include "zapi.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#ifdef _WIN32
#define FAKE_EXPORT __declspec(dllexport)
#else
#define FAKE_EXPORT __attribute__((visibility("default")))
#endif

typedef void (*fake_fn)(void);

// One call, with each argument zero-extended. inprocess.fakeCall has the same layout.
typedef struct {
	int slot, count;
	uint64_t args[CLMUX_MAX_PARAMS];
	cl_int status;
	void *value;
} fake_call;

// While a platform has a recorder, its functions only record their arguments, and return a status and a value that
// cannot have come from a loader.
typedef struct {
	int calls;
	fake_call first;
} fake_recorder;

typedef struct fake_object {
	const fake_fn *dispatch;
	void *dispatch_data;
	struct fake_platform *platform;
} fake_object;

// A fake driver's cl_platform_id points at one of these.
typedef struct fake_platform {
	fake_object self;
	fake_object objects[CLMUX_MAX_PARAMS]; // each serves as a handle of any type
	const char *name;
	fake_recorder *recorder;
} fake_platform;

// A standalone fake's handles are plain numbers. Looking up the extension "fake_handles" returns these conversions
// between handles and objects.
typedef struct {
	void *(*object_of)(const void *handle), *(*handle_of)(const void *object);
} fake_handles;

// The type of an extension function that is configured without a slot. It returns the name of its driver's first
// platform.
typedef const char *(CL_API_CALL *fake_identify_fn)(void);

#endif
