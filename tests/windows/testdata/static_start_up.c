// A program's TLS initialiser must run before main, whatever the static library defines.
#include "scenario.h"

#include <windows.h>

extern const PIMAGE_TLS_CALLBACK __dyn_tls_init_callback;

int main(void)
{
	CHECK(*(volatile const PIMAGE_TLS_CALLBACK *)&__dyn_tls_init_callback);
	every_kind_of_call();
	return 0;
}
