depends:
  - libc.so.6(GLIBC_@GLIBC@)@BITS@
scripts:
  postinstall: postinstall
  postremove: postremove
rpm:
  buildhost: localhost
provides:
