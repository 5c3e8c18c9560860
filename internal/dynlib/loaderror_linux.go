package dynlib

import (
	"math"
	"strings"

	"golang.org/x/sys/unix"

	"clmux/internal/native"
	"clmux/internal/skip"
)

// untranslatedDlerror returns dlerror's message as it reads in the C locale, or "".
// The caller must still be on the thread whose dlopen failed.
func untranslatedDlerror() string {
	// glibc translates the message when dlerror is called.
	message := inCLocale(native.Libc().Dlerror)
	if message == "" {
		return ""
	}
	// musl has already put strerror's translated text into the message during dlopen, which must run in the host's
	// locale because it runs constructors. So replace that text here.
	strerror := GlobalSymbol("strerror")
	for _, errno := range [...]unix.Errno{unix.ENOENT, unix.ENOEXEC, unix.EACCES} {
		translated := copyString(native.Call(strerror, uintptr(errno)))
		message = strings.Replace(message, ": "+translated, ": "+inCLocale(strerror, uintptr(errno)), 1)
	}
	return message
}

// inCLocale returns the string that a function gives in the C locale. Only this thread's locale changes, and only for the call.
func inCLocale(function uintptr, args ...uintptr) string {
	// The mask has the categories of POSIX, from LC_CTYPE to LC_MESSAGES. glibc and musl number them alike.
	const allCategories, noBase = 1<<6 - 1, 0
	name := native.NewString("C")
	defer name.Free()
	locale := native.Call(native.Libc().Newlocale, allCategories, name.Address, noBase)
	// If newlocale has failed, uselocale changes nothing.
	previous := native.Call(native.Libc().Uselocale, locale)
	text := native.Call(function, args...)
	native.Call(native.Libc().Uselocale, previous)
	if locale != 0 {
		native.Call(native.Libc().Freelocale, locale)
	}
	return copyString(text)
}

func copyString(address uintptr) string {
	if address == 0 {
		return ""
	}
	return strings.Clone(native.StringAt(address, math.MaxInt))
}

// classifyLoadError reads the untranslated messages of glibc and musl, which report a failed dlopen in no other way.
// The reason is for reports only: what the loader tries next must not depend on it.
func classifyLoadError(name, message string) *skip.Error {
	fault := skip.Because(skip.LoadFailed, message)
	has := func(text string) bool { return strings.Contains(message, text) }
	// Both glibc's and musl's messages begin with the file that failed.
	culprit, _, _ := strings.Cut(strings.TrimPrefix(message, "Error loading shared library "), ": ")
	switch {
	case has("undefined symbol: "):
		_, symbol, _ := strings.Cut(message, "undefined symbol: ")
		fault.Reason = skip.UndefinedSymbol
		fault.Missing, _, _ = strings.Cut(symbol, ",")
	case has(": symbol not found"):
		before := strings.TrimSuffix(message, ": symbol not found")
		fault.Reason, fault.Missing = skip.UndefinedSymbol, before[strings.LastIndex(before, " ")+1:]
	case has("version `") && has("' not found"):
		fault.Reason, fault.Missing = skip.MissingDependency, culprit
	case has("No such file") || has("wrong ELF class") && culprit != name && !strings.HasSuffix(culprit, "/"+name):
		fault.Reason, fault.Missing = skip.MissingDependency, culprit
		if culprit == name {
			fault.Reason = skip.MissingLibrary
		}
	case has("wrong ELF class"):
		fault.Reason = skip.WrongArchitecture
	case has("file too short"):
		fault.Reason = skip.Truncated
	case has("invalid ELF header") || has("cannot dynamically load") || has("Exec format error"):
		fault.Reason = skip.NotLibrary
	case has("Permission denied"):
		fault.Reason = skip.Unreadable
	}
	return fault
}
