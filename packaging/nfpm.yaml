# pack-linux fills this in, then adds the format's own part and the list of files.
name: clmux
arch: "@ARCH@"
version: "@VERSION@"
release: "1"
section: libs
priority: optional
maintainer: ${MAINTAINER}
description: |-
  OpenCL ICD loader, with a tool that checks drivers
  clmux takes the place of the system's libOpenCL.so.1 and passes each OpenCL
  call to the right driver. Any other loader stays installed, and is used again
  once this package is removed.
