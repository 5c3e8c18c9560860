// Makes mistakes through the C++ bindings. With an argument, it ends in a hang.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#define NOINLINE __attribute__((noinline))

extern "C" bool make_sampler_without_a_frame(cl_context context);

static void *volatile kept;

NOINLINE void leaks(const cl::Context &context)
{
	kept = new cl::Buffer(context, CL_MEM_READ_WRITE, 64); // @small
	kept = new cl::Buffer(context, CL_MEM_READ_WRITE, 4096); // @large
}

NOINLINE void fails(const cl::Context &context)
{
	size_t answer;
	const cl::Buffer buffer(context, CL_MEM_READ_WRITE, 64);
	buffer.getInfo(0, &answer); // @query
	make_sampler_without_a_frame(context());
}

NOINLINE void builds(const cl::Context &context, const std::vector<cl::Device> &devices)
{
	const cl::Program program(context, "kernel void nothing(void) {}");
	program.build(devices); // @build
}

NOINLINE void races(const cl::Context &context, const cl::Device &device)
{
	char byte = 0;
	const cl::CommandQueue first(context, device), second(context, device);
	const cl::Buffer buffer(context, CL_MEM_READ_WRITE, 1);
	first.enqueueWriteBuffer(buffer, CL_FALSE, 0, 1, "x"); // @earlier
	second.enqueueReadBuffer(buffer, CL_FALSE, 0, 1, &byte); // @later
	first.finish();
	second.finish();
}

NOINLINE void hangs(const cl::Context &context, const cl::Device &device)
{
	char byte;
	const cl::CommandQueue queue(context, device);
	const cl::Buffer buffer(context, CL_MEM_READ_WRITE, 1);
	const std::vector<cl::Event> never{cl::UserEvent(context)};
	queue.enqueueReadBuffer(buffer, CL_FALSE, 0, 1, &byte, &never);
	queue.finish(); // @hang
}

// alloca gives it a frame pointer, which a walk finds if the functions inside it have none.
NOINLINE void run(int argument_count)
{
	kept = __builtin_alloca(argument_count);
	std::vector<cl::Platform> platforms;
	std::vector<cl::Device> devices;
	cl::Platform::get(&platforms);
	platforms[0].getDevices(CL_DEVICE_TYPE_ALL, &devices);
	const cl::Context context(devices[0]);
	leaks(context);
	fails(context);
	builds(context, devices);
	races(context, devices[0]);
	if (argument_count > 1) hangs(context, devices[0]);
}

int main(int argc, char **)
{
	run(argc);
	return 0;
}
