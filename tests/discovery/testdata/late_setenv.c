// Sets OCL_ICD_VENDORS to each argument in turn, and prints the only platform's name.
#include "check.h"

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		cl_platform_id platform;
		cl_uint count;
		CHECK_OK(setenv("OCL_ICD_VENDORS", argv[i], 1));
		CHECK_OK(clGetPlatformIDs(1, &platform, &count));
		CHECK_EQUAL(count, 1);
		puts(((fake_platform *)platform)->name);
	}
	return 0;
}
