// Releases the init lock when an exception or a longjmp leaves the first call. Windows unwinds the stack for both.
#include <unwind.h>
#include <windows.h>

#include "clmux.h"

__attribute__((used)) static EXCEPTION_DISPOSITION __cdecl on_unwind(EXCEPTION_RECORD *record)
{
	if (record->ExceptionFlags & (EXCEPTION_UNWINDING | EXCEPTION_EXIT_UNWIND)) clmux_unlock_init();
	return ExceptionContinueSearch;
}

#ifdef __i386__

// 32-bit Windows keeps a thread's exception handlers in a linked list. MinGW's C++ exceptions ignore
// that list and use DWARF tables, so load_with_handler has a personality routine too.
static EXCEPTION_REGISTRATION_RECORD *pushed;

static void pop_handler(void)
{
	((NT_TIB *)NtCurrentTeb())->ExceptionList = pushed->Next;
}

__attribute__((used)) static _Unwind_Reason_Code on_dwarf_unwind(int version, _Unwind_Action actions)
{
	(void)version;
	if (actions & _UA_CLEANUP_PHASE) {
		pop_handler();
		clmux_unlock_init();
	}
	return _URC_CONTINUE_UNWIND;
}

static CLMUX_NOINLINE bool load_with_handler(void)
{
	__asm__(".cfi_personality 0, _on_dwarf_unwind");
	NT_TIB *thread = (NT_TIB *)NtCurrentTeb();
	EXCEPTION_REGISTRATION_RECORD record = {.Next = thread->ExceptionList, .Handler = (PEXCEPTION_ROUTINE)(void *)on_unwind};
	thread->ExceptionList = pushed = &record;
	const bool loaded = clmuxLoad();
	pop_handler();
	return loaded;
}

#else

static CLMUX_NOINLINE bool load_with_handler(void)
{
	__asm__(".seh_handler on_unwind, @unwind, @except"); // For ARM64, LLVM drops a handler that is only for unwinding.
	const bool loaded = clmuxLoad();
	__asm__ volatile("nop"); // Prevents a tail call, and keeps the return address out of the epilogue, where Windows calls no handler.
	return loaded;
}

#endif

bool clmux_os_try_loading(void)
{
	if (!clmux_try_lock_init()) return true;
	const DWORD host_error = GetLastError();
	// Pin this DLL, since drivers and layers keep pointers to its tables.
	HMODULE self;
	GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, (LPCWSTR)&clmux_is_loaded, &self);
	const bool loaded = load_with_handler();
	SetLastError(host_error);
	return loaded;
}

bool clmux_os_exited_while_loading(uintptr_t thread)
{
	(void)thread;
	return false;
}
