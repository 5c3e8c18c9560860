// What each operating system provides. Include clmux.h, not this.

// Runs before anything that a fork could interrupt.
void clmux_os_prepare(void);

// Starts the Go runtime unless it runs already, on one thread at a time. After
// a failure it may be called again.
cl_int clmux_os_start_go(void);

// Runs a task in Go, on this thread. False where Go cannot be entered.
bool clmux_os_enter_go(enum clmux_task task, clmux_call *call);

// Whether a call from caller, which has waited this long for another thread to
// load the drivers, should go on waiting. False where that could be forever.
bool clmux_os_may_wait(const void *caller, uint64_t nanoseconds);

// Whether a word can be read at the address.
bool clmux_os_readable(const void *address);

// Whether the word can be read, and points at code that is not this library's.
bool clmux_os_is_foreign_code(const clmux_fn *word);

// Nonzero, and different for each running thread or process.
uintptr_t clmux_os_thread(void);
uintptr_t clmux_os_process(void);

// Monotonic nanoseconds.
uint64_t clmux_os_now(void);

// Sleeps for a millisecond or less.
void clmux_os_nap(void);
