#ifdef __cplusplus
extern "C" {
#endif
extern volatile int sink;
void from_inlined(void), from_local(void), from_exported(void), from_ending(void) __attribute__((noreturn));
void from_bindings(void), from_outlined(void), from_callback(void), from_hidden(void);
#ifdef __cplusplus
}
#endif
