// Programs that need Linux, and most of them a real driver.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

SCENARIO_FUNCTION failures(void)
{
	set_up(0);
	size_t most;
	cl_ulong largest;
	CHECK_OK(clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof most, &most, NULL));
	CHECK_OK(clGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, NULL));
	printf("most %zu\n", most);
	for (volatile int i = 0; i < 2; i++) clEnqueueNDRangeKernel(queue, slow, 2, NULL, (size_t[]){most, 4}, (size_t[]){most, 2}, 0, NULL, NULL); // @group
	clEnqueueNDRangeKernel(queue, slow, 1, NULL, &(size_t){100}, &(size_t){8}, 0, NULL, NULL);
	const cl_kernel picky = clCreateKernel(program, "picky", NULL);
	CHECK_OK(clSetKernelArg(picky, 0, sizeof buffer, &buffer));
	clEnqueueNDRangeKernel(queue, picky, 1, NULL, &(size_t){64}, &(size_t){8}, 0, NULL, NULL);
	clSetKernelArg(picky, 7, 4, host);
	CHECK_OK(clSetKernelArg(picky, 1, 4, host));
	CHECK_OK(clSetKernelArg(picky, 2, 4, host));
	clEnqueueNDRangeKernel(queue, picky, 1, NULL, &(size_t){64}, &(size_t){16}, 0, NULL, NULL);
	clCreateBuffer(context, 0, 2 * largest, NULL, NULL);
	clEnqueueReadBuffer(queue, buffer, CL_TRUE, 8, BUFFER_SIZE, host, 0, NULL, NULL);
	const cl_program broken = clCreateProgramWithSource(context, 1, (const char *[]){"kernel void k(void) { undeclared_name = 1; }"}, NULL, NULL);
	clBuildProgram(broken, 0, NULL, NULL, NULL, NULL);
	clCreateKernel(NULL, (const char *)8, NULL);
	CHECK_OK(clReleaseProgram(broken));
	CHECK_OK(clReleaseKernel(picky));
	tear_down();
}

// Leaks kernels that were returned in an array, an image, and an SVM allocation.
SCENARIO_FUNCTION other_objects(void)
{
	set_up(0);
	cl_kernel all[8];
	CHECK_OK(clCreateKernelsInProgram(program, 8, all, NULL));
	const cl_image_desc description = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 16, .image_height = 8};
	const cl_mem image = clCreateImage(context, CL_MEM_READ_ONLY, &(cl_image_format){CL_RGBA, CL_FLOAT}, &description, NULL, NULL);
	CHECK_OK(clEnqueueWriteImage(queue, image, CL_TRUE, (size_t[]){0, 0, 0}, (size_t[]){16, 4, 1}, 0, 0, host, 0, NULL, NULL));
	CHECK(clSVMAlloc(context, CL_MEM_READ_WRITE, 512, 0));
	clSVMFree(context, clSVMAlloc(context, CL_MEM_READ_WRITE, 256, 0));
	tear_down();
}

static sem_t ended;

static void CL_CALLBACK note_end(cl_event event, cl_int status, void *unused)
{
	(void)unused;
	if (status == CL_COMPLETE) CHECK_OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
	sem_post(&ended);
}

// The program never waits in OpenCL, and its callbacks use events that it has released.
SCENARIO_FUNCTION waits_by_callback(void)
{
	set_up(0);
	sem_init(&ended, false, 0);
	for (int i = 0; i < 100; i++) {
		cl_event event;
		launch(queue, slow, NULL, NULL);
		launch(queue, quick, NULL, &event);
		CHECK_OK(clSetEventCallback(event, CL_COMPLETE, note_end, NULL));
		CHECK_OK(clReleaseEvent(event));
		CHECK_OK(clFlush(queue));
		sem_wait(&ended);
	}
	tear_down();
}

static void on_threads(int count, void *(*run)(void *))
{
	pthread_t threads[count];
	for (int i = 0; i < count; i++) CHECK_OK(pthread_create(&threads[i], NULL, run, NULL));
	for (int i = 0; i < count; i++) CHECK_OK(pthread_join(threads[i], NULL));
}

// The driver reuses the handles that one thread releases for other threads' new objects.
static void *churn(void *unused)
{
	const cl_command_queue own = clCreateCommandQueue(context, device, 0, NULL);
	for (int i = 0; i < 250; i++) {
		cl_event event;
		const cl_mem memory = clCreateBuffer(context, 0, 64, NULL, NULL);
		CHECK_OK(clEnqueueWriteBuffer(own, memory, i % 10 == 9, 0, 64, host, 0, NULL, &event));
		CHECK_OK(clReleaseEvent(event));
		CHECK_OK(clReleaseMemObject(memory));
	}
	CHECK_OK(clReleaseCommandQueue(own));
	return unused;
}

SCENARIO_FUNCTION threads_churn(void)
{
	set_up(0);
	on_threads(40, churn);
	tear_down();
}

static void *set_arguments(void *unused)
{
	for (int i = 0; i < 2000; i++) CHECK_OK(clSetKernelArg(quick, 0, sizeof buffer, &buffer));
	return unused;
}

SCENARIO_FUNCTION many_threads(void)
{
	set_up(0);
	on_threads(100, set_arguments);
	tear_down();
}

static sigjmp_buf outside;

static void jump(int number)
{
	siglongjmp(outside, number);
}

// A jump out of the recorder leaves one of its buffers locked forever. Enough jumps lock them all.
SCENARIO_FUNCTION jumps_out_of_records(void)
{
	static volatile int jumps;
	set_up(0);
	signal(SIGALRM, jump);
	sigsetjmp(outside, true);
	if (jumps++ < 300) {
		setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 30}}, NULL);
		for (;;) clSetKernelArg(quick, 0, sizeof buffer, &buffer);
	}
	for (int i = 0; i < 100; i++) CHECK_OK(clFinish(queue));
	tear_down();
}

static void in_child(pid_t (*split)(void), int calls)
{
	const pid_t child = split();
	if (child == 0) {
		while (calls--) CHECK_OK(clFinish(queue));
		exit(0);
	}
	int status;
	CHECK_EQUAL(waitpid(child, &status, 0), child);
	CHECK_EQUAL(status, 0);
}

// The parent is killed, after children have exited with and without a call.
SCENARIO_FUNCTION forks(void)
{
	set_up(0);
	in_child(fork, 3);
	in_child(_Fork, 5);
	in_child(fork, 0);
	CHECK_OK(clFinish(queue));
	raise(SIGKILL);
}

SCENARIO_FUNCTION replaces_itself(void)
{
	set_up(0);
	tear_down();
	if (!arguments[0]) execl("/proc/self/exe", "again", "replaces_itself", "again", NULL);
}

SCENARIO_FUNCTION overlaps(void)
{
	set_up(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
	const cl_command_queue other = clCreateCommandQueue(context, device, 0, NULL);
	static char copies[200][BUFFER_SIZE / 2];
	for (int i = 0; i < 200; i++) {
		CHECK_OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, BUFFER_SIZE / 2, copies[i], 0, NULL, NULL));
		CHECK_OK(clEnqueueReadBuffer(other, buffer, CL_FALSE, 0, BUFFER_SIZE / 2, host + BUFFER_SIZE / 2, 0, NULL, NULL));
	}
	CHECK_OK(clFinish(queue));
	CHECK_OK(clFinish(other));
	CHECK_OK(clReleaseCommandQueue(other));
	tear_down();
}

// Prints two intervals in nanoseconds, by the system's clock: "outer" includes two calls of clFinish, and "inner" is
// the gap between them.
SCENARIO_FUNCTION sleeps(void)
{
	struct timespec times[4];
	set_up(0);
	clock_gettime(CLOCK_MONOTONIC, &times[0]);
	clFinish(queue);
	clock_gettime(CLOCK_MONOTONIC, &times[1]);
	usleep(50000);
	clock_gettime(CLOCK_MONOTONIC, &times[2]);
	clFinish(queue);
	clock_gettime(CLOCK_MONOTONIC, &times[3]);
	for (int i = 0; i < 2; i++) printf("%s %ld\n", i ? "inner" : "outer", (long)((times[3 - i].tv_sec - times[i].tv_sec) * 1000000000 + times[3 - i].tv_nsec - times[i].tv_nsec));
	tear_down();
}

static volatile sig_atomic_t signals_received;

static void count_signal(int number)
{
	(void)number;
	signals_received++;
}

// The arguments are a signal's number, its target, and how many deliveries to wait for. It sends the signal to its
// "parent" or its process "group". For "terminal" it creates the file "ready", and the test then types the key.
SCENARIO_FUNCTION counts_signals(void)
{
	const int number = atoi(arguments[0]);
	set_up(0);
	tear_down();
	signal(number, count_signal);
	if (strcmp(arguments[1], "terminal") == 0) CHECK_OK(fclose(fopen("ready", "w")));
	else CHECK_OK(kill(strcmp(arguments[1], "parent") == 0 ? getppid() : 0, number));
	while (signals_received < atoi(arguments[2])) usleep(1000);
	usleep(500000); // Leaves time for a delivery that should not come.
	printf("received %d\n", signals_received);
}

SCENARIO_FUNCTION prints_signal_state(void)
{
	sigset_t blocked;
	CHECK_OK(sigprocmask(SIG_BLOCK, NULL, &blocked));
	for (int number = 1; number <= SIGSYS; number++) {
		struct sigaction action;
		CHECK_OK(sigaction(number, NULL, &action));
		if (action.sa_handler == SIG_IGN) printf("ignored %d\n", number);
		if (sigismember(&blocked, number)) printf("blocked %d\n", number);
	}
}

MAIN(SCENARIO(counts_signals), SCENARIO(prints_signal_state),
     SCENARIO(failures), SCENARIO(other_objects), SCENARIO(waits_by_callback), SCENARIO(threads_churn), SCENARIO(many_threads),
     SCENARIO(jumps_out_of_records), SCENARIO(forks), SCENARIO(replaces_itself), SCENARIO(overlaps), SCENARIO(sleeps))
