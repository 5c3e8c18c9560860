"""Usage: host.py LOADER FOLDER [restricted]

Adds FOLDER to the search for DLLs, loads LOADER, and uses every platform from several threads.
"""
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from ctypes import WINFUNCTYPE, WinDLL, byref, c_int, c_size_t, c_uint, c_uint64, c_void_p, create_string_buffer, create_unicode_buffer

LOAD_LIBRARY_SEARCH_DEFAULT_DIRS = 0x1000
CL_PLATFORM_NAME, CL_DEVICE_TYPE_ALL, CL_ICDL_NAME = 0x902, 0xFFFFFFFF, 3
CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE = 0x1093, 2

kernel32 = WinDLL("kernel32")
os.add_dll_directory(sys.argv[2])
if "restricted" in sys.argv[3:]:
    assert kernel32.SetDefaultDllDirectories(LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
cl = WinDLL(sys.argv[1])
cl.clGetExtensionFunctionAddress.restype = cl.clCreateCommandQueueWithProperties.restype = c_void_p


def text(query, *arguments):
    value = create_string_buffer(256)
    assert query(*arguments, c_size_t(len(value)), value, None) == 0
    return value.value.decode()


def use_platforms(_):
    platforms, count = (c_void_p * 16)(), c_uint()
    assert cl.clGetPlatformIDs(len(platforms), platforms, byref(count)) == 0
    names = []
    for platform in map(c_void_p, platforms[: count.value]):
        device, status = c_void_p(), c_int(1)
        assert cl.clGetDeviceIDs(platform, c_uint64(CL_DEVICE_TYPE_ALL), 1, byref(device), None) == 0
        # The fake takes any of its objects for a context.
        properties = (c_uint64 * 3)(CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0)
        assert cl.clCreateCommandQueueWithProperties(device, device, properties, byref(status)) and status.value == 0
        names.append(text(cl.clGetPlatformInfo, platform, CL_PLATFORM_NAME))
    return tuple(names)


with ThreadPoolExecutor(4) as pool:
    (names,) = set(pool.map(use_platforms, range(4)))
for name in names:
    print("platform", name)

file = create_unicode_buffer(1024)
assert kernel32.GetModuleFileNameW(c_void_p(cl._handle), file, len(file))
loader_info = WINFUNCTYPE(c_int, c_uint, c_size_t, c_void_p, c_void_p)(cl.clGetExtensionFunctionAddress(b"clGetICDLoaderInfoOCLICD"))
print("loader", text(loader_info, CL_ICDL_NAME), file.value)
print("python", sys.version)
