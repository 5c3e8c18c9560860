# clmux's package. It gives OpenCL::OpenCL, OpenCL::OpenCL_static and the variables of CMake's FindOpenCL.

# clmux ships no headers. Set OpenCL_INCLUDE_DIR to choose among several copies.
find_path(OpenCL_INCLUDE_DIR NAMES CL/cl.h)
mark_as_advanced(OpenCL_INCLUDE_DIR)
if(NOT OpenCL_INCLUDE_DIR)
  set(OpenCL_FOUND FALSE)
  set(OpenCL_NOT_FOUND_MESSAGE "CL/cl.h was not found. Install the OpenCL headers (opencl-c-headers or opencl-headers), or set OpenCL_INCLUDE_DIR.")
  return()
endif()

if(WIN32)
  get_filename_component(_OpenCL_folder "${CMAKE_CURRENT_LIST_DIR}/.." ABSOLUTE)
  set(OpenCL_LIBRARY "${_OpenCL_folder}/OpenCL.lib")
  set(_OpenCL_shared IMPORTED_LOCATION "${_OpenCL_folder}/OpenCL.dll" IMPORTED_IMPLIB "${OpenCL_LIBRARY}")
  set(_OpenCL_archive "${_OpenCL_folder}/libOpenCL_static.a")
  set(_OpenCL_archive_needs "")
else()
  get_filename_component(_OpenCL_folder "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
  set(OpenCL_LIBRARY "${_OpenCL_folder}/libOpenCL.so.1")
  set(_OpenCL_shared IMPORTED_LOCATION "${OpenCL_LIBRARY}" IMPORTED_SONAME libOpenCL.so.1)
  set(_OpenCL_archive "${_OpenCL_folder}/libOpenCL.a")
  set(_OpenCL_archive_needs dl pthread)
endif()
set(OpenCL_LIBRARIES "${OpenCL_LIBRARY}")
set(OpenCL_INCLUDE_DIRS "${OpenCL_INCLUDE_DIR}")
set(OpenCL_VERSION_STRING "${OpenCL_VERSION}")

if(NOT TARGET OpenCL::OpenCL)
  add_library(OpenCL::OpenCL SHARED IMPORTED)
  set_target_properties(OpenCL::OpenCL PROPERTIES ${_OpenCL_shared} INTERFACE_INCLUDE_DIRECTORIES "${OpenCL_INCLUDE_DIR}")
endif()

# There is no archive for MSVC or Windows on Arm, and a distribution may pack it apart.
if(NOT TARGET OpenCL::OpenCL_static AND NOT MSVC AND EXISTS "${_OpenCL_archive}")
  add_library(OpenCL::OpenCL_static STATIC IMPORTED)
  set_target_properties(OpenCL::OpenCL_static PROPERTIES
    IMPORTED_LOCATION "${_OpenCL_archive}"
    INTERFACE_LINK_LIBRARIES "${_OpenCL_archive_needs}"
    INTERFACE_INCLUDE_DIRECTORIES "${OpenCL_INCLUDE_DIR}")
endif()
