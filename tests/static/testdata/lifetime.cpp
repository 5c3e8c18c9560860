// Calls OpenCL before main and after it, and has thread-local objects, which need the C runtime's own start-up.
#include "scenario.h"

#include <stdexcept>

static struct Global {
	Global() { every_kind_of_call(); }
	~Global() { CHECK_OK(clFinish((cl_command_queue)first_device())); }
} global;

__attribute__((destructor)) static void at_the_end()
{
	CHECK_OK(clReleaseContext((cl_context)first_device()));
}

static thread_local std::runtime_error error("from the driver");

int main()
{
	const cl_device_id device = first_device();
	in_driver = [](const char *, const uint64_t *) { throw error; };
	try {
		translated_call(device);
	} catch (const std::exception &caught) {
		printf("caught %s\n", caught.what());
	}
	in_driver = nullptr;
}
