// What each operating system provides. dispatch.Threads describes these. Include clmux.h, not this.

uintptr_t clmux_os_thread(void);
uintptr_t clmux_os_process(void);
uint64_t clmux_os_cpu_time(uintptr_t thread);
uint64_t clmux_os_now(void); // in nanoseconds
void clmux_os_sleep_briefly(void);
bool clmux_os_holds_loader_lock(void);
extern const clmux_fn clmux_os_tsan_acquire, clmux_os_tsan_release;

// Runs clmuxLoad if the init lock is free, and returns false only if clmuxLoad panicked. The caller releases the lock.
// If an exception, a longjmp or cancellation leaves this function, it releases the lock itself, where the system allows.
bool clmux_os_try_loading(void);
bool clmux_os_exited_while_loading(uintptr_t thread);
