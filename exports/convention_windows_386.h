// Calling a cdecl driver. Include clmux.h first.

// Calls function with the arguments that follow, which take size bytes. The
// stack is restored whoever pops them, so a driver may mix the conventions.
uintptr_t __cdecl clmux_call_either(clmux_fn function, size_t size, ...);

extern const clmux_fn clmux_thunks[CLMUX_SLOTS];
