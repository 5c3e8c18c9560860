// Calls algorithms of Boost.Compute, which build programs and make objects far below the user's line.
#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute/algorithm.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/core.hpp>

namespace compute = boost::compute;

int main()
{
	const compute::device device = compute::system::devices()[0];
	const compute::context context(device);
	compute::command_queue queue(context, device);
	compute::vector<int> &numbers = *new compute::vector<int>(100000, context); // @leak
	compute::iota(numbers.begin(), numbers.end(), 0, queue);
	compute::sort(numbers.begin(), numbers.end(), queue);
	compute::inclusive_scan(numbers.begin(), numbers.end(), numbers.begin(), queue);
	compute::unique(numbers.begin(), numbers.end(), queue);
	compute::accumulate(numbers.begin(), numbers.end(), 0, queue);
	return 0;
}
