#include <stdlib.h>

#include "callees.h"

volatile int sink;

#ifdef PRINT
#include <stdio.h>

// Prints the offset of a return address, as a trace records it.
static void print(const char *callee, void *pointer) {
	unsigned long address = (unsigned long)pointer, start, end, offset;
	FILE *maps = fopen("/proc/self/maps", "r");
	while (fscanf(maps, "%lx-%lx %*s %lx%*[^\n]", &start, &end, &offset) == 3)
		if (start <= address && address < end) printf("%s %lu\n", callee, address - start + offset);
	fclose(maps);
}
#define BODY print(__func__, __builtin_return_address(0))
#else
#define BODY sink = __LINE__
#endif

void from_inlined(void) { BODY; }
void from_local(void) { BODY; }
void from_exported(void) { BODY; }
void from_bindings(void) { BODY; }
void from_outlined(void) { BODY; }
void from_callback(void) { BODY; }
void from_hidden(void) { BODY; }
void from_ending(void) { BODY; exit(0); }
