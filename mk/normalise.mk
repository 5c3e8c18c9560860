# What tests/normalise needs: headers to compile against, and Debian's four CPU drivers.
TEST_PACKAGES += opencl-c-headers pocl-opencl-icd mesa-opencl-icd oclgrind
