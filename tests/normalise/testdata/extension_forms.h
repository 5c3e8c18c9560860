// Part of hider.c: the extensions that came before some core functions, built on the driver's core functions.
// They reject what the extensions' specifications do not allow.

#define EXTENSION_FORMS " cl_ext_device_fission cl_ext_migrate_memobject cl_arm_shared_virtual_memory"

enum { MOST_ITEMS = 300 };

// Each pair is the extension's value and the core's.
static const cl_long schemes[][2] = {
	{CL_DEVICE_PARTITION_EQUALLY_EXT, CL_DEVICE_PARTITION_EQUALLY},
	{CL_DEVICE_PARTITION_BY_COUNTS_EXT, CL_DEVICE_PARTITION_BY_COUNTS},
	{CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN_EXT, CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN},
	{0, 0},
};
static const cl_long domains[][2] = {
	{CL_AFFINITY_DOMAIN_L1_CACHE_EXT, CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE},
	{CL_AFFINITY_DOMAIN_L2_CACHE_EXT, CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE},
	{CL_AFFINITY_DOMAIN_L3_CACHE_EXT, CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE},
	{CL_AFFINITY_DOMAIN_L4_CACHE_EXT, CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE},
	{CL_AFFINITY_DOMAIN_NUMA_EXT, CL_DEVICE_AFFINITY_DOMAIN_NUMA},
	{CL_AFFINITY_DOMAIN_NEXT_FISSIONABLE_EXT, CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE},
	{0, 0},
};
enum { EXT, CORE };

static cl_long convert(const cl_long (*pairs)[2], int to, cl_long value)
{
	while ((*pairs)[to] && (*pairs)[!to] != value) pairs++;
	return (*pairs)[to];
}

static cl_int create_sub_devices(cl_device_id device, const cl_device_partition_property_ext *list, cl_uint room, cl_device_id *out, cl_uint *count)
{
	if (!list || (out && !room) || (!out && !count)) return CL_INVALID_VALUE;
	cl_device_partition_property core[MOST_ITEMS] = {convert(schemes, CORE, list[0]), list[1]};
	if (!core[0]) return CL_INVALID_PROPERTY;
	if (core[0] == CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN) core[1] = convert(domains, CORE, list[1]);
	int end = 2;
	if (core[0] == CL_DEVICE_PARTITION_BY_COUNTS)
		for (end = 1; (core[end] = list[end]), core[end++];) CHECK(end < MOST_ITEMS - 1);
	CHECK_EQUAL(list[end], CL_PROPERTIES_LIST_END_EXT);

	cl_device_id all[MOST_ITEMS];
	cl_uint made = 0;
	const cl_int status = NATIVE(clCreateSubDevices)(device, core, out ? MOST_ITEMS : 0, out ? all : NULL, &made);
	if (status == CL_DEVICE_PARTITION_FAILED) return CL_DEVICE_PARTITION_FAILED_EXT;
	if (status == CL_INVALID_DEVICE_PARTITION_COUNT) return CL_INVALID_PARTITION_COUNT_EXT;
	for (cl_uint i = 0; out && !status && i < made; i++) {
		if (i < room) out[i] = all[i];
		else NATIVE(clReleaseDevice)(all[i]);
	}
	if (count) *count = made;
	return status;
}

static cl_int partition_list(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *size_ret)
{
	cl_device_partition_property core[MOST_ITEMS] = {0};
	cl_device_partition_property_ext list[MOST_ITEMS];
	size_t bytes, count = 0;
	if (name == CL_DEVICE_AFFINITY_DOMAINS_EXT) {
		cl_device_affinity_domain bits;
		CHECK_OK(NATIVE(clGetDeviceInfo)(device, CL_DEVICE_PARTITION_AFFINITY_DOMAIN, sizeof bits, &bits, NULL));
		for (cl_long bit = 1; bit < CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE; bit <<= 1)
			if (bits & bit) list[count++] = convert(domains, EXT, bit);
	} else {
		const int is_style = name == CL_DEVICE_PARTITION_STYLE_EXT;
		CHECK_OK(NATIVE(clGetDeviceInfo)(device, is_style ? CL_DEVICE_PARTITION_TYPE : CL_DEVICE_PARTITION_PROPERTIES, sizeof core, core, &bytes));
		for (; count < bytes / sizeof *core; count++) list[count] = is_style && count ? core[count] : convert(schemes, EXT, core[count]);
		if (is_style && core[0] == CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN) list[1] = convert(domains, EXT, core[1]);
	}
	return answer_bytes(list, count * sizeof *list, size, value, size_ret);
}

static cl_int extension_device_info(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *size_ret)
{
	char names[8192];
	switch (name) {
	case CL_DEVICE_EXTENSIONS:
		CHECK_OK(NATIVE(clGetDeviceInfo)(device, name, sizeof names - sizeof EXTENSION_FORMS, names, NULL));
		return answer(strcat(names, EXTENSION_FORMS), size, value, size_ret);
	case CL_DEVICE_PARTITION_TYPES_EXT:
	case CL_DEVICE_AFFINITY_DOMAINS_EXT:
	case CL_DEVICE_PARTITION_STYLE_EXT: return partition_list(device, name, size, value, size_ret);
	case CL_DEVICE_PARENT_DEVICE_EXT: return NATIVE(clGetDeviceInfo)(device, CL_DEVICE_PARENT_DEVICE, size, value, size_ret);
	case CL_DEVICE_REFERENCE_COUNT_EXT: return NATIVE(clGetDeviceInfo)(device, CL_DEVICE_REFERENCE_COUNT, size, value, size_ret);
	case CL_DEVICE_SVM_CAPABILITIES_ARM: return NATIVE(clGetDeviceInfo)(device, CL_DEVICE_SVM_CAPABILITIES, size, value, size_ret);
	default: return old_device_info(device, name, size, value, size_ret);
	}
}

static cl_int extension_mem_info(cl_mem memory, cl_mem_info name, size_t size, void *value, size_t *size_ret)
{
	if (name == CL_MEM_USES_SVM_POINTER_ARM) return NATIVE(clGetMemObjectInfo)(memory, CL_MEM_USES_SVM_POINTER, size, value, size_ret);
	return old_clGetMemObjectInfo(memory, name, size, value, size_ret);
}

static cl_int extension_event_info(cl_event event, cl_event_info name, size_t size, void *value, size_t *size_ret)
{
	const cl_int status = old_clGetEventInfo(event, name, size, value, size_ret);
	cl_command_type *type = value;
	if (status || name != CL_EVENT_COMMAND_TYPE || !type) return status;
	if (*type == CL_COMMAND_MIGRATE_MEM_OBJECTS) *type = CL_COMMAND_MIGRATE_MEM_OBJECT_EXT;
	if (*type >= CL_COMMAND_SVM_FREE && *type <= CL_COMMAND_SVM_UNMAP) *type += CL_COMMAND_SVM_FREE_ARM - CL_COMMAND_SVM_FREE;
	return CL_SUCCESS;
}

static cl_int migrate(cl_command_queue queue, cl_uint count, const cl_mem *objects, cl_bitfield flags, cl_uint waits, const cl_event *list, cl_event *event)
{
	if (flags & ~CL_MIGRATE_MEM_OBJECT_HOST_EXT) return CL_INVALID_VALUE;
	return NATIVE(clEnqueueMigrateMemObjects)(queue, count, objects, flags, waits, list, event);
}

static cl_int set_exec_info(cl_kernel kernel, cl_uint name, size_t size, const void *value)
{
	if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS_ARM) return NATIVE(clSetKernelExecInfo)(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, size, value);
	if (name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM_ARM) return NATIVE(clSetKernelExecInfo)(kernel, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, size, value);
	return CL_INVALID_VALUE;
}

static void *extension_form(const char *name)
{
#define RENAMED(core, suffix) {#core #suffix, native[CLMUX_##core]}
	const struct {
		const char *name;
		void *function;
	} forms[] = {
		{"clCreateSubDevicesEXT", create_sub_devices}, RENAMED(clRetainDevice, EXT), RENAMED(clReleaseDevice, EXT),
		{"clEnqueueMigrateMemObjectEXT", migrate}, {"clSetKernelExecInfoARM", set_exec_info},
		RENAMED(clSVMAlloc, ARM), RENAMED(clSVMFree, ARM), RENAMED(clEnqueueSVMFree, ARM), RENAMED(clEnqueueSVMMemcpy, ARM),
		RENAMED(clEnqueueSVMMemFill, ARM), RENAMED(clEnqueueSVMMap, ARM), RENAMED(clEnqueueSVMUnmap, ARM), RENAMED(clSetKernelArgSVMPointer, ARM),
	};
	for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
		if (!strcmp(name, forms[i].name)) return forms[i].function;
	return NULL;
}

static void *extension_address(cl_platform_id platform, const char *name)
{
	return extension_form(name) ?: NATIVE(clGetExtensionFunctionAddressForPlatform)(platform, name);
}

static void offer_extension_forms(fake_fn *table)
{
	table[CLMUX_clCreateSubDevicesEXT] = (fake_fn)create_sub_devices;
	table[CLMUX_clGetDeviceInfo] = (fake_fn)extension_device_info;
	table[CLMUX_clGetMemObjectInfo] = (fake_fn)extension_mem_info;
	table[CLMUX_clGetEventInfo] = (fake_fn)extension_event_info;
	table[CLMUX_clGetExtensionFunctionAddressForPlatform] = (fake_fn)extension_address;
}
