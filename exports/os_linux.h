// What the Linux files share.
#pragma GCC visibility push(hidden)

// True in a child forked after loading began. Go's threads are not in it.
extern bool clmux_forked;

// CL_SUCCESS if the process has the memory and threads that Go would abort without.
cl_int clmux_secure_room(void);

#pragma GCC visibility pop
