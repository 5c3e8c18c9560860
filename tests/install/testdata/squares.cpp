// Runs a kernel through opencl.hpp. Its default objects are released by static destructors.
#define CL_HPP_TARGET_OPENCL_VERSION 300
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <iostream>
#include <numeric>

int main()
{
	std::vector<int> values(10);
	std::iota(values.begin(), values.end(), 1);
	cl::Program program("kernel void square(global int *v) { v[get_global_id(0)] *= v[get_global_id(0)]; }", true);
	cl::Buffer buffer(values.begin(), values.end(), false);
	cl::KernelFunctor<cl::Buffer>(program, "square")(cl::EnqueueArgs(cl::NDRange(values.size())), buffer);
	cl::copy(buffer, values.begin(), values.end());
	std::cout << "sum of squares: " << std::accumulate(values.begin(), values.end(), 0) << '\n';
}
