"""Runs a kernel in the workers of a multiprocessing pool, and then in their parent.

Usage: pool.py START_METHOD PLATFORM_NAME. The parent lists the platforms first.
"""

import multiprocessing
import sys

import numpy as np
import pyopencl as cl

SOURCE = "kernel void square(global int *v) { size_t i = get_global_id(0); v[i] *= v[i]; }"


def squares(platform: str, first: int) -> list[int]:
    context = cl.Context(next(p for p in cl.get_platforms() if p.name == platform).get_devices())
    queue = cl.CommandQueue(context)
    values = np.arange(first, first + 3, dtype=np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    cl.Program(context, SOURCE).build().square(queue, values.shape, None, buffer)
    cl.enqueue_copy(queue, values, buffer)
    return values.tolist()


if __name__ == "__main__":
    method, name = sys.argv[1:]
    cl.get_platforms()
    with multiprocessing.get_context(method).Pool(2) as pool:
        print("workers", *pool.starmap(squares, [(name, 0), (name, 3)]))
    print("parent", squares(name, 6))
