// Checks the ARM64 DLL's unwind tables against its code, with the system's unwinder.
// The first argument is a file with a line for each function: its address in the DLL, its size and its name.
// The second is the address at which Go's code ends.
#include "host.h"

#include "simulator_arm64.h"

static uint32_t *image;
static size_t image_words;
// Which words are instructions that may run.
static bool *is_code;

// Unwinds one frame. To Windows, a function with no entry is a leaf.
static void unwind(CONTEXT *context)
{
	DWORD64 base, frame;
	void *handler_data;
	RUNTIME_FUNCTION *entry = RtlLookupFunctionEntry(context->Pc, &base, NULL);
	if (entry) RtlVirtualUnwind(UNW_FLAG_NHANDLER, base, context->Pc, entry, context, &handler_data, &frame, NULL);
	else context->Pc = context->Lr;
}

// Go has no callee-saved registers, but must leave the frame pointer alone.
static bool is_same_frame(const CONTEXT *a, const CONTEXT *b, bool is_go)
{
	bool same = a->Pc == b->Pc && a->Sp == b->Sp && a->Fp == b->Fp && a->X18 == b->X18;
	for (int i = 19; i <= 28 && !is_go; i++) same &= a->X[i] == b->X[i];
	for (int i = 8; i <= 15 && !is_go; i++) same &= a->V[i].Low == b->V[i].Low;
	return same;
}

static CONTEXT context_of(const machine *m, uint64_t pc)
{
	CONTEXT context = {.ContextFlags = CONTEXT_FULL, .Pc = pc, .Sp = m->x[SP]};
	memcpy(context.X, m->x, sizeof context.X);
	for (int i = 0; i < 32; i++) context.V[i].Low = m->d[i];
	return context;
}

static struct {
	char name[1024];
	const uint32_t *start, *end;
	bool is_go;
} function;

// Only what is at or above the stack pointer goes on the stack, since an interrupt may overwrite the rest.
static void check_instruction(const machine *m)
{
	for (int i = 0; i < m->saved_count; i++) {
		if (m->saved[i].address >= m->x[SP]) *(uint64_t *)m->saved[i].address = m->saved[i].value;
	}
	const machine entry = machine_at_entry();
	CONTEXT caller = context_of(&entry, entry.x[LR]), unwound = context_of(m, (uint64_t)m->pc);
	unwind(&unwound);
	if (!is_same_frame(&unwound, &caller, function.is_go)) printf("wrong %s+%d\n", function.name, (int)(m->pc - function.start) * 4);
	for (int i = 0; i < m->saved_count; i++) *(uint64_t *)m->saved[i].address = 0;
}

// Go's stack checks never fail, so these never run. Their call would lose the return address.
static const uint32_t *stack_growers[4];

static bool grows_the_stack(const uint32_t *callee)
{
	for (size_t i = 0; i < ARRAYSIZE(stack_growers); i++) {
		if (callee && callee == stack_growers[i]) return true;
	}
	return false;
}

typedef struct {
	machine states[4096];
	size_t count;
} worklist;

static void add(worklist *list, machine m, const uint32_t *pc)
{
	CHECK(list->count < ARRAYSIZE(list->states));
	m.pc = pc;
	if (pc >= function.start && pc < function.end) list->states[list->count++] = m;
}

// Follows every path through the function. What comes after a call is taken last, since the call may never return,
// and the next instruction may then belong to a path with another frame.
static void simulate_function(bool *seen)
{
	static worklist branches, returns;
	machine in_body = {0};
	const uint32_t *unseen = function.start;
	for (add(&branches, machine_at_entry(), function.start); branches.count + returns.count > 0;) {
		machine m = branches.count ? branches.states[--branches.count] : returns.states[--returns.count];
		if (!seen[m.pc - image]) {
			seen[m.pc - image] = is_code[m.pc - image] = true;
			check_instruction(&m);
			const effect e = execute(&m);
			if (e.constant) memset(seen + (e.constant - image), true, e.constant_words);
			if (e.is_call && !strcmp(function.name, "crosscall2")) clobber_as_go_does(&m);
			if (e.is_call && grows_the_stack(e.target)) memset(seen + (m.pc - image), true, function.end - m.pc);
			if (e.target && !e.is_call) add(&branches, m, e.target);
			if (e.goes_on) add(e.is_call ? &returns : &branches, m, m.pc + 1);
			if ((e.is_call || e.is_computed_jump) && (!in_body.pc || m.x[SP] < in_body.x[SP])) in_body = m;
		}
		if (branches.count + returns.count > 0 || !in_body.pc) continue;
		// What is left runs with the whole frame: the cases of a jump table, and where Go resumes after a panic.
		while (unseen < function.end && (seen[unseen - image] || is_padding(*unseen))) unseen++;
		add(&branches, in_body, unseen);
	}
}

static long simulate_library(void)
{
	image = (uint32_t *)GetModuleHandleA("OpenCL.dll");
	const IMAGE_NT_HEADERS *headers = (void *)((char *)image + ((IMAGE_DOS_HEADER *)image)->e_lfanew);
	image_words = headers->OptionalHeader.SizeOfImage / 4;
	is_code = calloc(image_words, 1);
	bool *seen = calloc(image_words, 1);
	FILE *list = fopen(arguments[0], "r");
	CHECK(is_code && seen && list);
	unsigned address, size, growers = 0;
	while (fscanf(list, "%u %u %1023[^\n]", &address, &size, function.name) == 3) {
		if (strncmp(function.name, "runtime.morestack", 17)) continue;
		CHECK(growers < ARRAYSIZE(stack_growers));
		stack_growers[growers++] = image + address / 4;
	}
	rewind(list);
	long checked = 0;
	while (fscanf(list, "%u %u %1023[^\n]", &address, &size, function.name) == 3) {
		function.start = image + address / 4, function.end = function.start + size / 4;
		function.is_go = address < strtoul(arguments[1], NULL, 10);
		simulate_function(seen);
		for (const uint32_t *pc = function.start; pc < function.end; pc++) {
			checked += is_code[pc - image];
			if (!seen[pc - image] && !is_padding(*pc)) printf("unreached %s+%d\n", function.name, (int)(pc - function.start) * 4);
		}
	}
	return checked;
}

static void simulated(void)
{
	printf("checked %ld\n", simulate_library());
}

enum { BREAKPOINT = 0xD43E0000 };
static uint32_t *original;
static CONTEXT outer_frame;
static long stops;

// Puts the instruction back, so each stops once, and unwinds the whole stack from it.
static LONG WINAPI on_breakpoint(EXCEPTION_POINTERS *exception)
{
	uint32_t *pc = exception->ExceptionRecord->ExceptionAddress;
	if (exception->ExceptionRecord->ExceptionCode != EXCEPTION_BREAKPOINT) return EXCEPTION_CONTINUE_SEARCH;
	CHECK((size_t)(pc - image) < image_words);
	*pc = original[pc - image];
	FlushInstructionCache(GetCurrentProcess(), pc, 4);
	exception->ContextRecord->Pc = (uint64_t)pc;
	stops++;

	CONTEXT context = *exception->ContextRecord;
	for (int depth = 0; depth < 200 && context.Sp < outer_frame.Sp; depth++) unwind(&context);
	if (!is_same_frame(&context, &outer_frame, false)) printf("wrong %#x\n", (unsigned)(pc - image) * 4);
	return EXCEPTION_CONTINUE_EXECUTION;
}

static __attribute__((noinline)) void call_from_a_known_frame(void)
{
	RtlCaptureContext(&outer_frame);
	unwind(&outer_frame);
	every_kind_of_call();
	printf("stops %ld\n", stops);
}

// Windows lets no thread step itself on ARM64, so every instruction becomes a breakpoint.
static void interrupted(void)
{
	simulate_library();
	CHECK(original = malloc(4 * image_words));
	size_t first = 0, last = image_words - 1;
	while (!is_code[first]) first++;
	while (!is_code[last]) last--;
	CHECK(VirtualProtect(image + first, 4 * (last + 1 - first), PAGE_EXECUTE_READWRITE, &(DWORD){0}));
	for (size_t i = first; i <= last; i++) {
		original[i] = image[i];
		if (is_code[i]) image[i] = BREAKPOINT;
	}
	FlushInstructionCache(GetCurrentProcess(), image + first, 4 * (last + 1 - first));
	CHECK(AddVectoredExceptionHandler(1, on_breakpoint));
	call_from_a_known_frame();
	fflush(stdout);
	TerminateProcess(GetCurrentProcess(), 0); // The DLL's exit would stop outside the known frame.
}

enum { DRIVER_FAILED = 0xE0000001 };

static void raise_at_stage(const char *stage, const uint64_t *args)
{
	(void)args;
	if (strcmp(stage, arguments[0])) return;
	in_driver = NULL;
	RaiseException(DRIVER_FAILED, 0, 0, NULL);
}

static DWORD WINAPI call_on_thread(void *unused)
{
	(void)unused;
	every_kind_of_call();
	return 0;
}

// The argument is the driver's stage that raises. Another thread would wait for ever if the init lock were still held.
static void structured_exception(void)
{
	volatile bool caught = false;
	in_driver = raise_at_stage;
	__try {
		call_on_thread(NULL);
	} __except (GetExceptionCode() == DRIVER_FAILED) {
		caught = true;
	}
	CHECK(caught);
	run_threads(1, 0, call_on_thread);
}

MAIN(SCENARIO(simulated), SCENARIO(interrupted), SCENARIO(structured_exception))
