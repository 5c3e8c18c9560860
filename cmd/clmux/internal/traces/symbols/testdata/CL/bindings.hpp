// Stands for the OpenCL C++ bindings, which take seconds to compile.
namespace cl {
INLINE void call() { from_bindings(); }
INLINE void callAgain() { from_outlined(); }

struct Queue {
	INLINE void finish() { call(); }
	__attribute__((noinline)) void flush() {
		callAgain();
		sink = 1;
	}
};
}
