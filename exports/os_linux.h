// What the Linux files share.
#pragma GCC visibility push(hidden)

// True in a child forked after loading began. Go's threads are not in it.
extern bool clmux_forked;

extern bool clmux_go_is_running;

// CL_SUCCESS if the process has the memory and threads that Go would abort without.
cl_int clmux_secure_room(void);

#pragma GCC visibility pop
