// Linked into a driver, this shows in which language its constructors run.
#include <errno.h>
#include <stdio.h>
#include <string.h>

__attribute__((constructor)) static void say(void) { printf("constructor says %s\n", strerror(ENOENT)); }
