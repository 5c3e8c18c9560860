// What each operating system provides. dispatch.Threads describes these. Include clmux.h, not this.

uintptr_t clmux_os_thread(void);
uintptr_t clmux_os_process(void);
uint64_t clmux_os_cpu_time(uintptr_t thread);
uint64_t clmux_os_now(void); // in nanoseconds
void clmux_os_nap(void);
bool clmux_os_holds_loader_lock(void);
extern const clmux_fn clmux_os_tsan_acquire, clmux_os_tsan_release;

// Runs clmuxLoad if clmux_claim_loading succeeds, and returns false if the former does. If an
// exception, a longjmp or the thread's cancellation passes through, it calls clmux_give_up_loading.
bool clmux_os_try_loading(void);
bool clmux_os_abandoned_loading(uintptr_t thread);
