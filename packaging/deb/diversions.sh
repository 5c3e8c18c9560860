#!/bin/sh
set -e

# Another loader's files are diverted to a folder of their own. Under a new name in the
# same folder, ldconfig would still find them and point libOpenCL.so.1 back.
libdir=/usr/lib/@TRIPLET@
aside=$libdir/clmux-diverted

divert() {
	for name in libOpenCL.so libOpenCL.so.1 libOpenCL.so.1.0.0 pkgconfig/OpenCL.pc; do
		dpkg-divert --quiet --package clmux --rename --divert "$aside/${name##*/}" "$1" "$libdir/$name"
	done
}

