depends:
  - libc6 (>= @GLIBC@)
suggests:
  - opencl-icd
  - opencl-c-headers
scripts:
  preinstall: preinst
  postinstall: postinstall
  postremove: postrm
deb:
  triggers:
    activate_noawait: [ldconfig]
provides:
  # Debian's programs accept this name wherever they accept libopencl1, which
  # is left out because every other loader conflicts with it. The version has
  # no revision, so ocl-icd-opencl-dev still installs the real package, whose library its link points at.
  - ocl-icd-libopencl1 (= 2.3.1)
