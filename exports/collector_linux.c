// The Boehm collector stops each thread with SIGPWR, and scans from its stack
// pointer to the base of its stack. That crashes while the thread is on a stack
// of Go's, so the signal is held back there. It is let in for each call out of
// Go, which may wait for a thread that the collector has already stopped.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>

#include "clmux.h"
#include "os_linux.h"

bool clmux_host_collects;
static __thread bool held __attribute__((tls_model("initial-exec")));

void clmux_look_for_collector(void)
{
	struct sigaction action;
	clmux_host_collects = sigaction(SIGPWR, NULL, &action) == 0 && action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

// Reports whether the signal was blocked before.
static bool mask_stop_signal(int how)
{
	sigset_t stop, previous;
	sigemptyset(&stop);
	sigaddset(&stop, SIGPWR);
	pthread_sigmask(how, &stop, &previous);
	return sigismember(&previous, SIGPWR);
}

void clmux_hold_collector(void)
{
	held = !mask_stop_signal(SIG_BLOCK);
}

bool clmux_admit_collector(void)
{
	if (!held) return false;
	held = false;
	mask_stop_signal(SIG_UNBLOCK);
	return true;
}

// The linker's --wrap sends purego's calls here.
extern __attribute__((weak)) __typeof__(dlopen) __real_dlopen;
extern __attribute__((weak)) __typeof__(dlsym) __real_dlsym;
extern __attribute__((weak)) __typeof__(dlclose) __real_dlclose;

void *__wrap_dlopen(const char *name, int mode)
{
	return CLMUX_OUTSIDE_GO(__real_dlopen(name, mode));
}

void *__wrap_dlsym(void *library, const char *name)
{
	return CLMUX_OUTSIDE_GO(__real_dlsym(library, name));
}

int __wrap_dlclose(void *library)
{
	return CLMUX_OUTSIDE_GO(__real_dlclose(library));
}
