// The calls that the loader answers from what Go published. Include clmux.h, not this.

typedef struct {
	cl_device_id id;
	// The bits of a request that select the device.
	uint32_t types;
} clmux_device;
// CL_DEVICE_TYPE_ALL has a bit of its own, since it leaves some devices out.
enum { CLMUX_TYPE_IN_ALL = 1 << 30 };

typedef struct {
	cl_platform_id id;
	const char *suffix;
	// The driver's clGetExtensionFunctionAddress.
	clmux_fn lookup;
	bool lookup_is_cdecl;
	// The devices that programs may see, if they are filtered.
	const clmux_device *devices;
	cl_uint device_count;
} clmux_platform;

typedef struct {
	const clmux_platform *items;
	cl_uint count;
	cl_platform_id fallback;
	const char *loader_version;
} clmux_platform_list;

const clmux_platform_list *clmux_platforms(void);
void clmux_publish_platforms(const clmux_platform_list *list);
const clmux_platform *clmux_find_platform(cl_platform_id id);

cl_platform_id clmux_default_platform(void);
// The platform that context properties name, or else the default one. NULL if it is not valid.
cl_platform_id clmux_context_platform(const cl_context_properties *properties);
bool clmux_names_unknown_platform(const cl_context_properties *properties);

cl_int CL_API_CALL clmux_route_clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms);
cl_int CL_API_CALL clmux_route_clUnloadCompiler(void);
void *CL_API_CALL clmux_route_clGetExtensionFunctionAddress(const char *name);
void *CL_API_CALL clmux_route_clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name);

typedef struct {
	const char *name;
	clmux_fn function;
} clmux_named_function;
extern const clmux_named_function clmux_extension_entries[];

// Stand-ins for the two functions that choose devices.
extern const clmux_fn clmux_filtered[CLMUX_SLOTS];
extern const clmux_fn clmux_serialised[CLMUX_SLOTS];
