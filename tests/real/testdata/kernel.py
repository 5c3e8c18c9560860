"""Usage: kernel.py MODE PLATFORM_NAME

Lists the platforms, then runs a kernel: in this process (plain), in a child that exits as a program
does (os.fork), or in the workers of a multiprocessing pool (fork, spawn) and then in their parent.
"""

import multiprocessing
import os
import sys

import numpy as np
import pyopencl as cl

SOURCE = "kernel void square(global int *v) { size_t i = get_global_id(0); v[i] *= v[i]; }"


def squares(platform: str) -> list[int]:
    context = cl.Context(next(p for p in cl.get_platforms() if p.name == platform).get_devices())
    queue = cl.CommandQueue(context)
    values = np.arange(6, dtype=np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    cl.Program(context, SOURCE).build().square(queue, values.shape, None, buffer)
    cl.enqueue_copy(queue, values, buffer)
    return values.tolist()


if __name__ == "__main__":
    mode, name = sys.argv[1:]
    cl.get_platforms()
    if mode == "os.fork" and os.fork():
        sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
    if mode in ("fork", "spawn"):
        with multiprocessing.get_context(mode).Pool(2) as pool:
            print(*pool.map(squares, [name, name]), sep="\n")
    print(squares(name))
