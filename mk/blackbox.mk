# What the black-box tests need: headers to compile against, and real drivers and programs.
TEST_PACKAGES += opencl-c-headers ocl-icd-libopencl1 util-linux mount g++ gdb valgrind
TEST_PACKAGES += pocl-opencl-icd mesa-opencl-icd oclgrind clinfo python3-pyopencl ffmpeg
