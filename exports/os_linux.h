// What the Linux files share.
#pragma GCC visibility push(hidden)

// For what defer.ld and mk/link supply. Weak, so that go vet and go build work on their own.
#define FROM_LINKER __attribute__((weak, visibility("hidden")))

// True in a child forked after loading began. Go's threads are not in it.
extern bool clmux_forked;

extern bool clmux_go_is_running;

// CL_SUCCESS if the process has the memory and threads that Go would abort without.
cl_int clmux_secure_room(void);

// Notes which modules were there before any driver.
void clmux_count_modules(void);

// Unmaps the pages of Go's code and tables. Most programs never need them again.
void clmux_release_start_up_pages(void);

// See collector_linux.c. The last two are for a host that collects.
extern bool clmux_host_collects;
void clmux_look_for_collector(void);
void clmux_hold_collector(void);
// Reports whether it was held.
bool clmux_admit_collector(void);

// The value of a call that Go makes of C.
#define CLMUX_OUTSIDE_GO(call) ({ \
	const bool was_held = clmux_host_collects && clmux_admit_collector(); \
	const __auto_type result = (call); \
	if (was_held) clmux_hold_collector(); \
	result; \
})

#pragma GCC visibility pop
