// Linked into a program, or preloaded, this switches to the locale that harness.Scenario.Localise has installed. With
// THREAD_ONLY it does so for the main thread and not for the process.
#define _GNU_SOURCE
#include <errno.h>
#include <libintl.h>
#include <locale.h>

#include "check.h"

static locale_t chosen = LC_GLOBAL_LOCALE;

static void check_language(void)
{
	CHECK(uselocale(0) == chosen);
	CHECK(!strncmp(strerror(ENOENT), "xx ", 3));
}

__attribute__((constructor)) static void choose_language(void)
{
	CHECK(bindtextdomain("libc", getenv("TEST_CATALOGS")));
#ifdef THREAD_ONLY
	CHECK(chosen = newlocale(LC_MESSAGES_MASK, "xx", 0));
	uselocale(chosen);
#else
	CHECK(setlocale(LC_MESSAGES, "xx"));
#endif
	check_language();
}

__attribute__((destructor)) static void check_language_is_kept(void) { check_language(); }
