// The first platform's first device, with a context on it.
#include <time.h>

#include "check.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
// Evaluates to the answer of a clGetXxxInfo function.
#define INFO(type, function, object, name) ({ type answer_; CHECK_OK(function(object, name, sizeof answer_, &answer_, NULL)); answer_; })
// Evaluates to the object that a function creates.
#define CREATE(function, ...) ({ cl_int status_ = 1; void *object_ = function(__VA_ARGS__, &status_); CHECK_OK(status_); CHECK(object_); object_; })
#define CHECK_REFUSED(code, function, ...) do { cl_int status_ = 1; CHECK(!function(__VA_ARGS__, &status_)); CHECK_EQUAL(status_, code); } while (0)

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;

static inline void open_device(void)
{
	CHECK_OK(clGetPlatformIDs(1, &platform, NULL));
	CHECK_OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	context = CREATE(clCreateContext, NULL, 1, &device, NULL, NULL);
}

static inline void sleep_briefly(void) { nanosleep(&(struct timespec){0, 10000000}, NULL); }

// Requires that a command is still incomplete after a flush and a short wait.
static inline void check_pending(cl_command_queue queue, cl_event event)
{
	CHECK_OK(clFlush(queue));
	sleep_briefly();
	CHECK(INFO(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_COMPLETE);
}

typedef struct {
	const char *name;
	void (*run)(void);
} test_case;

static inline void run_case(const test_case *cases, size_t count, const char *name)
{
	size_t i = 0;
	while (i < count && strcmp(cases[i].name, name)) i++;
	CHECK(i < count);
	cases[i].run();
}
