// Checks that the first device's compiler agrees with what the device says of itself. It prints "ok" or "WRONG" for each check,
// and exits with the number that are wrong. Arguments select checks by their names. It writes a header in the current folder.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_device_id device;
static cl_context context;
static char extensions[16384], answer[1 << 18], build_log[1 << 18];
static char **selection;
static int version, wrong;

static int is_selected(const char *name)
{
	for (char **chosen = selection; *chosen; chosen++)
		if (!strcmp(name, *chosen)) return 1;
	return !*selection;
}

static void judge(const char *name, const char *fault)
{
	if (fault) {
		printf("WRONG %s: %s\n%s\n", name, fault, build_log);
		wrong++;
	} else {
		printf("ok %s\n", name);
	}
	fflush(stdout);
}

static const char *device_text(cl_device_info query)
{
	answer[0] = 0;
	clGetDeviceInfo(device, query, sizeof answer, answer, NULL);
	return answer;
}

static int device_flag(cl_device_info query)
{
	cl_bool flag = 0;
	clGetDeviceInfo(device, query, sizeof flag, &flag, NULL);
	return flag;
}

static int version_in(const char *text)
{
	int major = 0, minor = 0;
	sscanf(strpbrk(text, "0123456789"), "%d.%d", &major, &minor);
	return major * 100 + minor * 10;
}

static int has(const char *extension)
{
	char word[128];
	snprintf(word, sizeof word, " %s ", extension);
	return strstr(extensions, word) != NULL;
}

// lists looks in a list of cl_name_version for a name or a version.
static int lists(cl_device_info query, const char *name, int number)
{
	cl_name_version all[128];
	size_t size = 0;
	clGetDeviceInfo(device, query, sizeof all, all, &size);
	for (size_t i = 0; i < size / sizeof *all; i++)
		if (name ? !strcmp(all[i].name, name) : (int)(CL_VERSION_MAJOR(all[i].version) * 100 + CL_VERSION_MINOR(all[i].version) * 10) == number) return 1;
	return 0;
}

static int has_language(int number)
{
	return version >= 300 ? lists(CL_DEVICE_OPENCL_C_ALL_VERSIONS, NULL, number) : number <= version_in(device_text(CL_DEVICE_OPENCL_C_VERSION));
}

static int has_feature(const char *name) { return version >= 300 && lists(CL_DEVICE_OPENCL_C_FEATURES, name, 0); }

// Clover's compiler aborts on a built-in function that takes a pointer. Its device needs this variable.
static int is_clover(void) { return getenv("LP_CL") != NULL; }

static cl_program create(const char *source) { return clCreateProgramWithSource(context, 1, &source, NULL, NULL); }

// fault_of releases the program. A failure must be at a line of some file, unless that is 0.
static const char *fault_of(cl_program program, cl_int status, cl_int wanted, int line, const char *source, const char *options)
{
	static char text[64];
	const char *fault = NULL;
	size_t size = 0;
	build_log[0] = 0;
	clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof build_log, build_log, NULL);
	snprintf(text, sizeof text, ":%d:", line);
	if (status != wanted) {
		snprintf(text, sizeof text, "status %d, not %d", status, wanted);
		fault = text;
	} else if (status && line && !strstr(build_log, text)) {
		fault = "the log lacks the line";
	} else if (clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof answer, answer, &size) || strcmp(answer, source) || size != strlen(source) + 1) {
		fault = "the source has changed";
	} else if (clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, sizeof answer, answer, NULL) || (strcmp(answer, options) && (!status || *answer))) {
		fault = "the options have changed"; // rusticl forgets those of a failed build.
	}
	clReleaseProgram(program);
	return fault;
}

static void check(const char *name, int builds, int line, const char *options, const char *source)
{
	if (!is_selected(name)) return;
	cl_program program = create(source);
	cl_int status = clBuildProgram(program, 0, NULL, options, NULL, NULL);
	judge(name, fault_of(program, status, builds ? CL_SUCCESS : CL_BUILD_PROGRAM_FAILURE, line, source, options ? options : ""));
}

static const char includer[] = "#include \"imitated.h\"\nkernel void k(global float *p) { p[0] = f(p[1]); }\n";

static void check_file(const char *name, int builds, int line, const char *header)
{
	FILE *file = fopen("imitated.h", "w");
	fputs(header, file);
	fclose(file);
	char options[4096] = "-I ";
	strcat(options, realpath(".", answer));
	check(name, builds, line, options, includer);
	remove("imitated.h");
}

static void check_header(const char *name, int builds, int line, const char *text)
{
	if (version < 120 || !is_selected(name)) return;
	const char *header_name = "imitated.h";
	cl_program header = create(text), program = create(includer);
	cl_int status = clCompileProgram(program, 0, NULL, "-DA=1", 1, &header, &header_name, NULL, NULL);
	judge(name, fault_of(program, status, builds ? CL_SUCCESS : CL_COMPILE_PROGRAM_FAILURE, line, includer, "-DA=1"));
	clReleaseProgram(header);
}

static char *require(char *end, const char *macro, int is_defined)
{
	return end + sprintf(end, "#if%sdef %s\n#error %s\n#endif\n", is_defined ? "n" : "", macro, macro);
}

static void check_macros(const char *name, const char *options, int language)
{
	static const char *const types[] = {"cl_khr_fp64", "cl_khr_fp16", "cl_khr_int64_base_atomics", "cl_khr_global_int32_base_atomics"};
	static const char *const others[] = {"cl_khr_subgroups", "cl_intel_subgroups", "cl_khr_3d_image_writes", "cl_khr_depth_images", "cl_amd_media_ops", "cl_khr_spir"};
	static const char *const features[] = {"__opencl_c_fp64", "__opencl_c_images", "__opencl_c_int64", "__opencl_c_subgroups", "__opencl_c_pipes", "__opencl_c_generic_address_space"};
	char source[8192], *end = source;
	end += sprintf(end, "#if __OPENCL_VERSION__ != %d\n#error version\n#endif\n#if __OPENCL_C_VERSION__ != %d\n#error language\n#endif\n", version, language);
	for (size_t i = 0; i < sizeof types / sizeof *types; i++) end = require(end, types[i], has(types[i]));
	for (size_t i = 0; i < sizeof others / sizeof *others; i++)
		if (!has(others[i])) end = require(end, others[i], 0);
	for (size_t i = 0; i < sizeof features / sizeof *features; i++)
		if (language >= 300 || !has_feature(features[i])) end = require(end, features[i], has_feature(features[i]));
	if (!has("cl_khr_fp64")) end = require(end, "FP_FAST_FMA", 0);
	end = require(end, "CL_VERSION_1_2", version >= 120);
	end = require(end, "CL_VERSION_2_0", version >= 200);
	end = require(end, "CL_VERSION_3_0", version >= 300);
	end = require(end, "__IMAGE_SUPPORT__", device_flag(CL_DEVICE_IMAGE_SUPPORT));
	end = require(end, "__EMBEDDED_PROFILE__", device_text(CL_DEVICE_PROFILE)[0] == 'E');
	strcpy(end, "kernel void k(global int *p) { p[0] = 1; }\n");
	check(name, 1, 0, options, source);
}

#define USE_DOUBLES "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
#define USE_HALVES "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
#define KERNEL "kernel void k(global float *p) { p[0] = p[1]; }\n"

static void check_doubles(void)
{
	int builds = has("cl_khr_fp64");
	check("double variable", builds, 4, NULL, USE_DOUBLES "kernel void first(global float *p) { p[0] = 1; }\nkernel void scale(global float *p) {\n  double x = p[1];\n  p[0] = x * x;\n}\n");
	check("double vector", builds, 2, "", USE_DOUBLES "kernel void k(global double4 *p) { p[0] = p[1]; }\n");
	check("double conversion", builds, 2, "", USE_DOUBLES "kernel void k(global float *p) { p[0] = convert_double(p[1]) / 3; }\n");
	check("double typedef", builds, 2, "", USE_DOUBLES "typedef double unused;\n" KERNEL);
	check("double from an option", builds, 2, "-DT=double", USE_DOUBLES "kernel void k(global T *p) { p[0] = p[1]; }\n");
	check_file("double in a file", builds, 3, USE_DOUBLES "\nfloat f(float x) { double y = x; return y; }\n");
	check_header("double in a header", builds, 3, USE_DOUBLES "\nfloat f(float x) { double y = x; return y; }\n");
	check("double pragma alone", 1, 0, "", USE_DOUBLES KERNEL);
	if (builds) return;
	check("double literals", 1, 0, "", "kernel void k(global float4 *p) { p[0] = fmax(p[1], 1.0) * 0.5 + pow(p[2].x, 2.0); }\n");
	check("double defined as float", 1, 0, "-Werror", "#define double float\ntypedef float4 double4;\nkernel void k(global double *p, global double4 *q) { p[0] = q[1].x; }\n");
	check("double defined by an option", 1, 0, "-Werror -Ddouble=float", "kernel void k(global double *p) { p[0] = p[1]; }\n");
}

static void check_halves(void)
{
	int builds = has("cl_khr_fp16");
	check("half variable", builds, 3, "", USE_HALVES "kernel void k(global float *p) {\n  half x = p[1];\n  p[0] = x;\n}\n");
	check("half through a pointer", builds, 2, "", USE_HALVES "kernel void k(global half *p) { p[0] = p[1] * p[2]; }\n");
	check("half vector", builds, 2, "", USE_HALVES "kernel void k(global half4 *p) { p[0] = p[1]; }\n");
	check_file("half in a file", builds, 2, USE_HALVES "float f(float x) { half y = x; return y; }\n");
	check_header("half in a header", builds, 2, USE_HALVES "float f(float x) { half y = x; return y; }\n");
	if (!is_clover())
		check("half as storage", 1, 0, "", USE_HALVES "kernel void k(global half *p) { vstore_half(vload_half(1, p + 1) + half_sqrt(vload_half4(1, p).x), 0, p); }\n");
	if (!builds) check("half without the pragma", 0, 1, "", "kernel void k(global half *p) { p[0] = p[1] * p[2]; }\n");
}

static void check_built_ins(void)
{
	int has_longs = device_text(CL_DEVICE_PROFILE)[0] == 'F' || has("cles_khr_int64");
	check("long", has_longs, 2, "", "\nkernel void k(global unsigned long *p) { p[0] = p[1]; }\n");
	check("long vector", has_longs, 1, "", "kernel void k(global ulong2 *p) { p[0] = p[1]; }\n");
	if (has_longs)
		check("atomics of 64 bits", has("cl_khr_int64_base_atomics"), 2, "",
			"#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\nkernel void k(global long *p) { atom_add(p, 1); }\n");
	if (has("cl_khr_global_int32_base_atomics") && !is_clover())
		check("atomics of 32 bits", 1, 0, "", "#pragma OPENCL EXTENSION cl_khr_global_int32_base_atomics : enable\n"
			"kernel void k(global int *p) { atom_add(p, atom_inc(p + 1)); atom_cmpxchg(&p[2], 1, 2); }\n");
	check("images", device_flag(CL_DEVICE_IMAGE_SUPPORT), 1, "", "kernel void k(read_only image2d_t i, global int *p) { p[0] = get_image_width(i); }\n");
	if (!has("cl_khr_subgroups") && !has("cl_intel_subgroups") && !has_feature("__opencl_c_subgroups")) {
		check("sub-groups", 0, 1, has_language(300) ? "-cl-std=CL3.0" : "", "kernel void k(global int *p) { p[0] = get_sub_group_size(); }\n");
		check("sub-groups of its own", 1, 0, "-Werror", "int sub_group_reduce_add(int x) { return x; }\nkernel void k(global int *p) { p[0] = sub_group_reduce_add(1); }\n");
	}
	if (has_language(300) && !has_feature("__opencl_c_work_group_collective_functions"))
		check("collective functions", 0, 1, "-cl-std=CL3.0", "kernel void k(global int *p) { p[0] = work_group_reduce_add(1); }\n");
}

static void check_parts(void)
{
	if (!is_selected("parts")) return;
	const char *parts[] = {"\xEF\xBB\xBFkernel void !", "", "k(global int *p) {", "p[0] = 1; }!"};
	size_t lengths[] = {15, 0, 0, 11};
	cl_program program = clCreateProgramWithSource(context, 4, parts, lengths, NULL);
	cl_int status = clBuildProgram(program, 1, &device, NULL, NULL, NULL);
	judge("parts", fault_of(program, status, CL_SUCCESS, 0, "\xEF\xBB\xBFkernel void k(global int *p) {p[0] = 1; }", ""));
}

static void CL_CALLBACK note_state(cl_program program, void *state)
{
	cl_build_status now = CL_BUILD_NONE;
	clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof now, &now, NULL);
	__atomic_store_n((int *)state, now, __ATOMIC_SEQ_CST);
}

static void check_callback(void)
{
	if (!is_selected("callback")) return;
	int state = 1;
	cl_program program = create(KERNEL);
	cl_int status = clBuildProgram(program, 0, NULL, "-DA", note_state, &state);
	while (!status && __atomic_load_n(&state, __ATOMIC_SEQ_CST) == 1) {}
	judge("callback", state != CL_BUILD_SUCCESS ? "it saw no success" : fault_of(program, status, CL_SUCCESS, 0, KERNEL, "-DA"));
}

static void check_arguments(const char *name, int links)
{
	if (version < 120 || !is_selected(name)) return;
	cl_program program = create("kernel void k(constant int *c, global int *p) { p[0] = c[0]; }\n");
	if (links) {
		clCompileProgram(program, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL);
		program = clLinkProgram(context, 0, NULL, NULL, 1, &program, NULL, NULL, NULL);
	} else {
		clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
	}
	cl_kernel_arg_address_qualifier space = 0;
	clGetKernelArgInfo(clCreateKernel(program, "k", NULL), 0, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL);
	strcpy(build_log, "?");
	clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, sizeof build_log, build_log, NULL);
	judge(name, space != CL_KERNEL_ARG_ADDRESS_CONSTANT ? "no address space" : *build_log ? "the options have changed" : NULL);
}

int main(int argc, char **argv)
{
	cl_platform_id platform;
	selection = argv + (argc > 0);
	if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return 100;
	context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
	version = version_in(device_text(CL_DEVICE_VERSION));
	snprintf(extensions, sizeof extensions, " %.16000s ", device_text(CL_DEVICE_EXTENSIONS));

	check_macros("macros", "-Werror", has_language(120) ? 120 : 110);
	if (has_language(300)) check_macros("macros of 3.0", "-cl-std=CL3.0", 300);
	check("language 1.2", has_language(120), 0, "-cl-std=CL1.2", KERNEL);
	check("language 2.0", has_language(200), 0, "-cl-std=CL2.0", KERNEL);
	check("language 3.0", has_language(300), 0, "-cl-std=CL3.0", KERNEL);
	check("language by default", 0, 1, "", "kernel void k(global int *p) { generic int *q = p; q[0] = 1; }\n");
	check("guarded", 1, 0, "-Werror",
			"#ifdef cl_khr_fp64\n" USE_DOUBLES "typedef double real;\n#else\ntypedef float real; // not double\n#endif\n"
			"#ifdef cl_khr_fp16\n" USE_HALVES "typedef half small;\n#else\ntypedef float small; /* not half */\n#endif\n"
			"#if __LINE__ != 13\n#error line\n#endif\n"
			"kernel void k(global real *double_buffer, int enable) { small x = enable; double_buffer[0] = x; }\n");
	check_file("guarded in a file", 1, 0, "#ifdef cl_khr_fp16\n" USE_HALVES "#endif\nfloat f(float enable) { return enable; }\n");
	check_header("guarded in a header", 1, 0, "#ifdef cl_khr_fp64\n" USE_DOUBLES "#endif\nfloat f(float x) { return x; }\n");
	check("its own fault", 0, 3, "", "\n\nkernel void k(global int *p) { p[0] = missing; }\n");
	check_doubles();
	check_halves();
	check_built_ins();
	check_parts();
	check_callback();
	check_arguments("arguments", 0);
	check_arguments("arguments after a link", 1);
	puts("the end");
	return wrong;
}
