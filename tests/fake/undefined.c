// Linked into a driver. It refers to a function that nothing defines, and with CALLS calls it while loading.
void absent_symbol(void);

#ifdef CALLS
__attribute__((constructor))
#endif
__attribute__((visibility("default"))) void fake_needs_absent_symbol(void)
{
	absent_symbol();
}
