// Stands for a function of the bindings that was compiled without a frame pointer. Its folder makes it count as theirs.
#include <stdbool.h>

#include "fake.h"

bool make_sampler_without_a_frame(cl_context context)
{
	return clCreateSampler(context, CL_FALSE, 0, 0, NULL) != NULL; // @frameless
}
