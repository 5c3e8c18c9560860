// Usage: query [fork] PARAM...
// Prints "PARAM: HEX" or "PARAM: refused CODE" for each query of the first
// platform or its first device, and checks the size protocol of each answer.
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

enum { CAPACITY = 1 << 16, UNTOUCHED = 0xA5 };

static cl_platform_id platform;
static cl_device_id device;
// The answer is put at an odd address, between bytes that must not change.
static unsigned char bytes[1 + CAPACITY], *const value = bytes + 1;

static cl_int ask(cl_uint param, size_t size, void *out, size_t *size_ret)
{
	memset(bytes, UNTOUCHED, sizeof bytes);
	return param < CL_DEVICE_TYPE ? clGetPlatformInfo(platform, param, size, out, size_ret) : clGetDeviceInfo(device, param, size, out, size_ret);
}

static void check_untouched_from(size_t start)
{
	CHECK_EQUAL(bytes[0], UNTOUCHED);
	for (size_t i = start; i < CAPACITY; i++) CHECK_EQUAL(value[i], UNTOUCHED);
}

static void print_answer(cl_uint param)
{
	size_t size = CAPACITY, again = CAPACITY;
	const cl_int status = ask(param, 0, NULL, &size);
	if (status != CL_SUCCESS) {
		CHECK_EQUAL(ask(param, CAPACITY, value, NULL), status);
		check_untouched_from(0);
		printf("refused %d", status);
		return;
	}
	CHECK_OK(ask(param, 0, NULL, NULL));
	if (size > 0) {
		CHECK_EQUAL(ask(param, size - 1, value, NULL), CL_INVALID_VALUE);
		check_untouched_from(0);
	}
	CHECK_OK(ask(param, CAPACITY, value, &again));
	CHECK_EQUAL(again, size);
	check_untouched_from(size);
	CHECK_OK(ask(param, size, value, NULL));
	for (size_t i = 0; i < size; i++) printf("%02x", value[i]);
}

int main(int argc, char **argv)
{
	CHECK_OK(clGetPlatformIDs(1, &platform, NULL));
	CHECK_OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "fork")) {
			int status;
			const pid_t child = fork();
			if (child != 0) return waitpid(child, &status, 0) != child || status != 0;
			continue;
		}
		printf("%s: ", argv[i]);
		print_answer(strtoul(argv[i], NULL, 0));
		printf("\n");
	}
	return 0;
}
