// A library that is neither a driver nor a layer. With NEEDS_SYMBOL it calls an undefined function, which lazy
// binding would detect only by aborting.
#ifdef NEEDS_SYMBOL
void *absent_symbol(const char *name);

void *clGetExtensionFunctionAddress(const char *name) { return absent_symbol(name); }
#endif

int unrelated_function(void) { return 0; }
