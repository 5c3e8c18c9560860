// Given with -include, it leaves a symbol in the library for each macro that reached the compiler.
#ifndef __ASSEMBLER__
#ifdef FROM_CPPFLAGS
__asm__(".set cppflags_were_used, 1");
#endif
#ifdef FROM_CFLAGS
__asm__(".set cflags_were_used, 1");
#endif
#endif
