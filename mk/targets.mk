# Reads mk/targets.txt into TARGETS, and each cell into a variable such as linux-arm.cc. A dash leaves it empty.
$(foreach assignment,$(shell awk '!/^[a-z]/ { next } !columns { columns = split($$0, column); next } \
	{ print "TARGETS+=" $$1; for (i = 2; i <= columns; i++) if ($$i != "-") print $$1 "." column[i] ":=" $$i }' mk/targets.txt),$(eval $(assignment)))

# $(call targets_where,COLUMN,PATTERN)
targets_where = $(strip $(foreach target,$(TARGETS),$(if $(filter $2,$($(target).$1)),$(target))))
# $(call names,SYSTEM,TARGETS) turns linux-arm into arm, and leaves out the other system's.
names = $(patsubst $1-%,%,$(filter $1-%,$2))

LINUX_TARGETS := $(call names,linux,$(TARGETS))
WINDOWS_TARGETS := $(call names,windows,$(TARGETS))
PACKED_TARGETS := $(call names,linux,$(call targets_where,deb,%))

# These take a target.
triplet = $(patsubst %-gcc,%,$($1.cc))
go_settings = GOOS=$(firstword $(subst -, ,$1)) GOARCH=$($1.goarch) $($1.goenv)
compiler = $(if $(filter linux-%,$1),$(CC_$(1:linux-%=%)),$(MINGW_$(1:windows-%=%))gcc)
build_packages = $(call $($1.libc)_build_packages,$1)
test_packages = $(call build_packages,$1) $(call $($1.libc)_test_packages,$1)

$(foreach name,$(LINUX_TARGETS),$(eval CC_$(name) ?= $(linux-$(name).cc)))
$(foreach name,$(LINUX_TARGETS),$(eval EXEC_$(name) ?= $(if $(linux-$(name).qemu),$(linux-$(name).qemu) -L /usr/$(call triplet,linux-$(name)))))
$(foreach name,$(WINDOWS_TARGETS),$(eval MINGW_$(name) ?= $(call triplet,windows-$(name))-))

# Debian has no MinGW for Arm. These scripts have the names of llvm-mingw's tools, and run zig and Debian's LLVM.
ZIG_SCRIPTS := $(CURDIR)/mk/zig
export PATH := $(PATH):$(ZIG_SCRIPTS)

# Debian's packages for each kind of target. It has no cross compiler for the machine's own architecture.
debian_triplet = $(subst _,-,$(call triplet,$1))
is_native = $(filter $($1.deb),$(DEBIAN_ARCH))
DEBIAN_ARCH := $(shell dpkg --print-architecture 2>/dev/null)
glibc_build_packages = $(if $(is_native),gcc libc6-dev,gcc-$(debian_triplet) libc6-dev-$($1.deb)-cross)
glibc_test_packages = $(if $(is_native),g++,g++-$(debian_triplet) $(if $($1.qemu),qemu-user,libc6:$($1.deb)))
musl_build_packages = musl-tools
mingw_build_packages = gcc-mingw-w64-$(debian_triplet:%-w64-mingw32=%)-win32 llvm
mingw_test_packages = g++-mingw-w64-$(debian_triplet:%-w64-mingw32=%)-win32
zig_build_packages = llvm
