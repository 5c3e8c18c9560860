"""Lists the platforms, runs a kernel on the first, and says which copies of PoCL the process holds."""

from pathlib import Path

import pyopencl as cl
from kernel import squares

platforms = cl.get_platforms()
for platform in platforms:
    print("platform", platform.name)
print("version", platforms[0].version)
print(squares(platforms[0].name))
mapped = [Path(line.split(maxsplit=5)[-1]) for line in Path("/proc/self/maps").read_text().splitlines()]
for folder in {path.parent for path in mapped if path.name.startswith("libpocl.so")}:
    print("PoCL is mapped from", folder)
