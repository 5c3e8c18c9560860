// What a host's ThreadSanitizer cannot see for itself, since this library is not
// instrumented. Include clmux.h, not this.

#ifdef __linux__
// These are NULL in a host that has no sanitizer.
extern CLMUX_VISIBLE __attribute__((weak)) void __tsan_acquire(void *address), __tsan_release(void *address);
#define CLMUX_HAS(function) (function != NULL)
#define CLMUX_TELL(function, address) (function ? function((void *)(address)) : (void)0)
#else
#define CLMUX_HAS(function) false
#define CLMUX_TELL(function, address) ((void)(address))
#endif

// What a thread did before it sets the flag is visible to one that finds it set.
static inline void clmux_set_flag(bool *flag)
{
	CLMUX_TELL(__tsan_release, flag);
	CLMUX_RELEASE(*flag, true);
}

static inline bool clmux_flag_is_set(const bool *flag)
{
	if (!CLMUX_ACQUIRE(*flag)) return false;
	CLMUX_TELL(__tsan_acquire, flag);
	return true;
}
