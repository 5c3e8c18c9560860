cmake_minimum_required(VERSION 3.16)
project(consumer C)

# MODE is CONFIG for clmux's package, or MODULE for CMake's own FindOpenCL.
find_package(OpenCL ${WANTED} REQUIRED ${MODE})
message(STATUS "library: ${OpenCL_LIBRARIES}")

add_executable(saxpy "${SOURCE}")
target_link_libraries(saxpy PRIVATE OpenCL::OpenCL)

if(MODE STREQUAL CONFIG)
  add_executable(saxpy_static "${SOURCE}")
  target_link_libraries(saxpy_static PRIVATE OpenCL::OpenCL_static)
endif()
