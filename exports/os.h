// What each operating system provides. Include clmux.h, not this.

// Runs clmux_load_drivers if clmux_take_turn(from) succeeds, and gives false if the former does. If an
// exception, a longjmp or the thread's cancellation passes through, it calls clmux_give_up_loading.
bool clmux_os_try_loading(uintptr_t from);

// Whether the thread has left clmux_os_try_loading in a way that it could not notice.
bool clmux_os_loading_was_left(uintptr_t thread);

// Whether this thread holds a lock that loading the drivers needs.
bool clmux_os_blocks_loading(void);

// Whether the code was loaded after the first call began.
bool clmux_os_is_newcomer(const void *code);

// Nonzero, and different for each running thread or process.
uintptr_t clmux_os_thread(void);
uintptr_t clmux_os_process(void);

// A number that changes while a thread of this process runs.
uint64_t clmux_os_thread_time(uintptr_t thread);

// Monotonic nanoseconds.
uint64_t clmux_os_now(void);

// Sleeps for a millisecond or less.
void clmux_os_nap(void);
