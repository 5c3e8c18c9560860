// Linked into a program, this stands for a C library whose messages are like no known one's.
char *dlerror(void) { return "error 42"; }
