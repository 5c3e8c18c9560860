// Calls the library that is built from language/main.go, and checks that a backtrace passes through its Go frames.
#include <stdint.h>
#include <stdio.h>
#include <unwind.h>

int run(int kind);
char *takeEvents(void);
void callBack(void (*function)(void));

static uintptr_t caller_of_main;

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *unused)
{
	(void)unused;
	const int thumb_bit = 1;
	if ((_Unwind_GetIP(frame) | thumb_bit) == (caller_of_main | thumb_bit)) puts("unwound");
	return _URC_NO_REASON;
}

static void unwind_through_go(void)
{
	_Unwind_Backtrace(visit_frame, NULL);
}

int main(void)
{
	for (int kind = 0; kind < 4; kind++) {
		const int result = run(kind);
		printf("%s= %d\n", takeEvents(), result);
	}
	caller_of_main = (uintptr_t)__builtin_return_address(0);
	callBack(unwind_through_go);
	return 0;
}
