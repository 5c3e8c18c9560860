# clmux's package. It gives OpenCL::OpenCL and the variables of CMake's FindOpenCL.

# clmux ships no headers. Set OpenCL_INCLUDE_DIR to choose among several copies.
find_path(OpenCL_INCLUDE_DIR NAMES CL/cl.h)
mark_as_advanced(OpenCL_INCLUDE_DIR)
if(NOT OpenCL_INCLUDE_DIR)
  set(OpenCL_FOUND FALSE)
  set(OpenCL_NOT_FOUND_MESSAGE "CL/cl.h was not found. Install the OpenCL headers (opencl-c-headers or opencl-headers), or set OpenCL_INCLUDE_DIR.")
  return()
endif()

get_filename_component(OpenCL_LIBRARY "${CMAKE_CURRENT_LIST_DIR}/../../libOpenCL.so.1" ABSOLUTE)
set(OpenCL_LIBRARIES "${OpenCL_LIBRARY}")
set(OpenCL_INCLUDE_DIRS "${OpenCL_INCLUDE_DIR}")
set(OpenCL_VERSION_STRING "${OpenCL_VERSION}")

if(NOT TARGET OpenCL::OpenCL)
  add_library(OpenCL::OpenCL SHARED IMPORTED)
  set_target_properties(OpenCL::OpenCL PROPERTIES
    IMPORTED_LOCATION "${OpenCL_LIBRARY}"
    IMPORTED_SONAME libOpenCL.so.1
    INTERFACE_INCLUDE_DIRECTORIES "${OpenCL_INCLUDE_DIR}")
endif()
