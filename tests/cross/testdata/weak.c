// A library that can be built with each weakness.
#include <stdio.h>

int greet(void)
{
	return puts("hello");
}

#ifdef WRITABLE_CODE
__asm__(".pushsection .patchable, \"awx\"\n.byte 0\n.popsection");
#endif
#ifdef ADDRESS_IN_CODE
__asm__(".pushsection .text\n.balign 8\n.dc.a greet\n.popsection");
#endif
