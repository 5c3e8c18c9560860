// Linked into a program, this prints whether the kernel has marked it as privileged.
#include <stdio.h>
#include <sys/auxv.h>

__attribute__((constructor)) static void say(void) { printf("secure %lu\n", getauxval(AT_SECURE)); }
