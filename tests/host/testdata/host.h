// What the host scenarios share. Their driver is OpenCL 1.1, so clRetainDevice enters Go.
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

typedef struct {
	const char *name;
	void (*run)(void);
} scenario;

#define SCENARIO(function) {#function, function}
#define MAIN(...)                                                              \
	int main(int argc, char **argv)                                        \
	{                                                                      \
		const scenario all[] = {__VA_ARGS__};                          \
		for (size_t i = 0; argc > 1 && i < sizeof all / sizeof *all; i++) { \
			if (strcmp(all[i].name, argv[1])) continue;            \
			all[i].run();                                          \
			return 0;                                              \
		}                                                              \
		return 98;                                                     \
	}

static inline cl_device_id first_device(void)
{
	cl_platform_id platform;
	cl_device_id device;
	CHECK_OK(clGetPlatformIDs(1, &platform, NULL));
	CHECK_OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	return device;
}

static inline void forwarded_calls_work(void)
{
	cl_device_id device = first_device();
	cl_int status = 1;
	cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
	CHECK_OK(status);
	CHECK_OK(clReleaseContext(context));
	check_loader_is_clmux();
}

static inline void enter_go(void)
{
	CHECK_OK(clRetainDevice(first_device()));
}

static inline int count_entries(const char *path)
{
	int count = 0;
	DIR *folder = opendir(path);
	CHECK(folder);
	for (struct dirent *entry; (entry = readdir(folder));) count += entry->d_name[0] != '.';
	closedir(folder);
	return count;
}

static inline void on_threads(int count, void *(*run)(void *))
{
	pthread_t threads[count];
	for (int i = 0; i < count; i++) CHECK_OK(pthread_create(&threads[i], NULL, run, NULL));
	for (int i = 0; i < count; i++) CHECK_OK(pthread_join(threads[i], NULL));
}

static inline void in_child(void (*run)(void))
{
	int status = -1;
	const pid_t child = fork();
	if (child == 0) {
		run();
		exit(0);
	}
	while (waitpid(child, &status, 0) < 0) CHECK_EQUAL(errno, EINTR);
	CHECK_EQUAL(status, 0);
}
