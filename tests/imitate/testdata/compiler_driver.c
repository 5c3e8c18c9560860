// A behaviour of the fake driver: the compiler of tests/builds, with room for a prelude.
// With COMPILER_SHOWS it prints the size of each source, and COMPILER_LOG replaces every build log.
#define fake_override override_builds
#include "../../builds/testdata/compiler.c"
#undef fake_override

static void *from_long_source(void *context, cl_uint count, const char **texts, const size_t *lengths, cl_int *status)
{
	char *source = calloc(1, 1);
	size_t size = 0;
	for (cl_uint i = 0; i < count; i++) {
		const size_t length = lengths && lengths[i] ? lengths[i] : strlen(texts[i]);
		source = realloc(source, size + length + 1);
		memcpy(source + size, texts[i], length);
		source[size += length] = 0;
	}
	if (getenv("COMPILER_SHOWS")) printf("size: %zu\n", size);
	return finish(make_program(context, source, false), CL_SUCCESS, status);
}

static cl_int build_info_or_log(object *p, void *device, QUERY)
{
	return name == CL_PROGRAM_BUILD_LOG && getenv("COMPILER_LOG") ? TEXT(getenv("COMPILER_LOG")) : build_info(p, device, name, size, value, size_ret);
}

void fake_override(platform_state *state)
{
	override_builds(state);
	state->slots[CLMUX_clCreateProgramWithSource] = (fake_fn)from_long_source;
	state->slots[CLMUX_clGetProgramBuildInfo] = (fake_fn)build_info_or_log;
}
