// Go aborts when it cannot map its heap or start a thread, so try both first.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "clmux.h"
#include "os_linux.h"

#define MIB ((size_t)1 << 20)
// Go's reservations, with the malloc arena that glibc gives each of its threads.
#define RESERVED (sizeof(void *) == 8 ? 1152 * MIB : 320 * MIB)
// The part that is made writable, which is what RLIMIT_DATA counts.
#define WRITABLE (64 * MIB)
#define THREADS 5

// Go is not there to log, so this heeds the variable only.
static cl_int refuse(const char *line)
{
	const char *topics = secure_getenv("CLMUX_DEBUG");
	if (topics && *topics && strcmp(topics, "0") != 0) (void)!write(STDERR_FILENO, line, strlen(line));
	return CL_OUT_OF_HOST_MEMORY;
}

static void *wait_for_lock(void *lock)
{
	pthread_mutex_lock(lock);
	pthread_mutex_unlock(lock);
	return NULL;
}

static bool can_start_threads(void)
{
	pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	pthread_t threads[THREADS];
	int started = 0;
	pthread_mutex_lock(&lock);
	while (started < THREADS && pthread_create(&threads[started], NULL, wait_for_lock, &lock) == 0) started++;
	pthread_mutex_unlock(&lock);
	for (int i = 0; i < started; i++) pthread_join(threads[i], NULL);
	return started == THREADS;
}

cl_int clmux_check_room(void)
{
	static const char no_memory[] = "clmux: cannot start: too little address space for the Go runtime; raise ulimit -v and -d\n";
	void *room = mmap(NULL, RESERVED, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (room == MAP_FAILED) return refuse(no_memory);
	cl_int status = CL_SUCCESS;
	if (mprotect(room, WRITABLE, PROT_READ | PROT_WRITE) != 0) {
		status = refuse(no_memory);
	} else if (!can_start_threads()) {
		status = refuse("clmux: cannot start: no room for the Go runtime's threads; raise ulimit -u, -v and -d\n");
	}
	munmap(room, RESERVED);
	return status;
}
