"""Runs a kernel on PoCL. With the argument "fork", a child does so after the parent has listed the platforms."""

import os
import sys

import numpy as np
import pyopencl as cl

SOURCE = "kernel void square(global int *v) { size_t i = get_global_id(0); v[i] *= v[i]; }"


def squares() -> list[int]:
    pocl = next(p for p in cl.get_platforms() if p.name == "Portable Computing Language")
    context = cl.Context(pocl.get_devices())
    queue = cl.CommandQueue(context)
    values = np.arange(6, dtype=np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    cl.Program(context, SOURCE).build().square(queue, values.shape, None, buffer)
    cl.enqueue_copy(queue, values, buffer)
    return values.tolist()


if sys.argv[1:] == ["fork"]:
    cl.get_platforms()
    if os.fork():
        sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
print(squares())
