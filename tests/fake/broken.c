// A library that is neither driver nor layer. With NEEDS_SYMBOL it calls a
// function that nothing defines, which lazy binding would find only too late.
#ifdef NEEDS_SYMBOL
void *absent_symbol(const char *name);

void *clGetExtensionFunctionAddress(const char *name) { return absent_symbol(name); }
#endif

int unrelated_function(void) { return 0; }
