// Linked into a program that root starts, this changes the effective user and group, as a daemon does.
#include <unistd.h>

#include "check.h"

__attribute__((constructor)) static void drop_rights(void)
{
	CHECK_OK(setegid(65534));
	CHECK_OK(seteuid(65534));
}
