#define INLINE inline __attribute__((always_inline))
#include "callees.h"
#include "CL/bindings.hpp"
#include "include/c++/invoke.hpp"

namespace app {
struct Solver {
	cl::Queue queue;
	INLINE void step(int n);
	INLINE void notify() { from_callback(); }
};

void Solver::step(int n) {
	sink = n;
	invoke(queue);
}

namespace {
__attribute__((noinline)) void hidden(int n) {
	from_hidden();
	sink = n;
}
}
}

int main(int argc, char **) {
	app::Solver solver;
	solver.step(argc);
	callBack(solver);
	solver.queue.flush();
	app::hidden(argc);
}
