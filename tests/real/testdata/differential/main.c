// Usage: differential FIRST-SEED [LAST-SEED [NAME-TO-LEAVE-OUT...]]
//
// Makes a random sequence of OpenCL calls for each seed, on the first device of the first platform, and prints what
// a program can see of them. The transcript depends only on the seed and the driver, so tracing must not change it.
// It needs only a loader: cc -pthread *.c -lOpenCL
#include "differential.h"

cl_platform_id platform;
cl_device_id device;

static cl_context new_context(void) { return MAKE(clCreateContext, NULL, 1, &device, say_context_error, NULL); }

// Builds are slow, so most seeds share a context and its program. The others can release their context early.
static void run_seed(unsigned long seed, cl_context shared_context, cl_program shared_program)
{
	say("seed %lu", seed);
	walk w = {.random = seed, .context = shared_context, .program = shared_program};
	bool has_own_context = one_in(&w, 4);
	if (has_own_context) {
		w.context = new_context();
		w.program = NULL;
		watch_context(&w);
	}
	unsigned first_steps = below(&w, STEPS);
	take_steps(&w, first_steps);
	fill_trace();
	take_steps(&w, STEPS - first_steps);
	end_walk(&w, has_own_context);
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		fprintf(stderr, "usage: %s FIRST-SEED [LAST-SEED [NAME-TO-LEAVE-OUT...]]\n", argv[0]);
		return 2;
	}
	unsigned long first = strtoul(argv[1], NULL, 10), last = argc > 2 ? strtoul(argv[2], NULL, 10) : first;
	setlinebuf(stdout); // so that the last line shows where a crash came
	if (CALL(clGetPlatformIDs, 1, &platform, NULL) || CALL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return 1;
	leave_out_for_driver();
	for (int i = 3; i < argc; i++) leave_out(argv[i]);

	cl_context context = new_context();
	cl_program program = build_program(context);
	for (unsigned long seed = first; seed <= last; seed++) run_seed(seed, context, program);
	CALL(clReleaseProgram, program);
	CALL(clReleaseContext, context);
	return 0;
}
