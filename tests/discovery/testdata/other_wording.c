// Linked into a program, this imitates a C library whose dlerror messages match no known format.
char *dlerror(void) { return "error 42"; }
