// The program's output. Each thread and callback writes a transcript of its own, which is printed at a fixed point.
#include "differential.h"

#include <stdarg.h>
#include <unistd.h>

_Thread_local FILE *output; // NULL stands for stdout

static FILE *current(void) { return output ? output : stdout; }

void open_transcript(transcript *t)
{
	t->file = open_memstream(&t->text, &t->size);
	if (!t->file) abort();
}

void print_transcript(transcript *t, const char *heading)
{
	fclose(t->file);
	say("%s {\n%s}", heading, t->text);
	free(t->text);
}

void say(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	vfprintf(current(), format, arguments);
	va_end(arguments);
	fputc('\n', current());
}

void say_words(const char *label, const cl_uint *words)
{
	cl_uint hash = 0;
	for (int i = 0; i < WORDS; i++) hash = hash * 16777619 + words[i];
	say("%s %08x", label, hash);
}

cl_int say_status(const char *function, cl_int status)
{
	say("%s = %d", function, status);
	return status;
}

// Addresses change from run to run, so the digits after each 0x are dropped.
void CL_CALLBACK say_context_error(const char *text, const void *details, size_t size, void *unused)
{
	(void)details, (void)size, (void)unused;
	fputs("context error: ", current());
	for (const char *address; (address = strstr(text, "0x")); text = address + 2 + strspn(address + 2, "0123456789abcdefABCDEF"))
		fwrite(text, 1, address + 2 - text, current());
	say("%s", text);
}

void keep_waiting(unsigned *tries, const char *condition)
{
	enum { PAUSE_MICROSECONDS = 200, MOST_TRIES = 100000 };
	if (++*tries == MOST_TRIES) {
		printf("waited in vain for %s\n", condition);
		_Exit(1);
	}
	usleep(PAUSE_MICROSECONDS);
}
