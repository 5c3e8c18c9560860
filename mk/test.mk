### Testing in full
# These install what they need with apt. NO_INSTALL=1 makes them only name it.

WINE_PACKAGES := wine wine64 wine32:i386
# Each target's compilers and emulator.
TEST_PACKAGES += $(foreach target,$(TARGETS),$(call test_packages,$(target)))
# Headers to compile against, the loader to compare with, and Debian's CPU drivers.
TEST_PACKAGES += opencl-c-headers opencl-clhpp-headers ocl-icd-libopencl1 pocl-opencl-icd mesa-opencl-icd oclgrind
# tests/real
TEST_PACKAGES += clinfo python3-pyopencl ffmpeg piglit libclblast-dev python3-opencv default-jdk-headless libjna-java openmpi-bin mpich
# tests/host, tests/stress and tests/tool
TEST_PACKAGES += g++ gdb valgrind clang libclang-rt-dev libgc-dev util-linux mount man-db acl
# tests/install and cmd/buildlib
TEST_PACKAGES += git cmake pkgconf rpm cpio zip dpkg-dev mold
# tests/windows
TEST_PACKAGES += $(WINE_PACKAGES) lld
TEST_ALL_PACKAGES += hashcat mmdebstrap

LINUX_TESTS := $(addprefix test-,$(LINUX_TARGETS))
tests_run_by = $(addprefix test-,$(call names,linux,$(call targets_where,tested-by,$1)))
TEST_BUILDS += all $(LINUX_BUILDS) windows dist
TEST_STEPS += $(call tests_run_by,test) test-other-go
TEST_ALL_STEPS += $(call tests_run_by,test-all) test-slow test-install

.PHONY: test test-all test-packages $(LINUX_TESTS) test-other-go test-slow test-install repeat

## test: Build every target, lint, and run all but the slow tests
test: test-packages
	$(MAKE) $(TEST_BUILDS)
	$(MAKE) lint
	$(GO) test -count=1 -timeout 18m ./...
	$(MAKE) $(TEST_STEPS)

## test-all: Run test, then the slow tests and the remaining targets' tests
test-all: test
	@mk/need $(TEST_ALL_PACKAGES)
	$(MAKE) repeat $(TEST_ALL_STEPS)

## test-packages: Install the Debian packages that test needs
test-packages:
	@mk/need $(TEST_PACKAGES)

# These need real drivers, sanitizers or the tool's child processes, which other targets lack, or choose their own targets.
# Every other package in tests runs for each target.
NATIVE_TESTS := bench cross graph harness install makefile real stress targets tool windows wine
PORTABLE_TESTS = $(filter-out $(NATIVE_TESTS:%=clmux/tests/%),$(shell $(GO) list ./tests/...))

## test-NAME: Run the black-box tests for $(LINUX_TARGETS)
$(LINUX_TESTS): test-%: linux-%
	@echo 'Skipped for $*, since go test ./... runs them on this machine: $(NATIVE_TESTS:%=tests/%)'
	CLMUX_TEST_BUILD=$(BUILD)/linux-$* CLMUX_TEST_CC='$(CC_$*)' CLMUX_TEST_EXEC='$(EXEC_$*)' \
		$(GO) test -count=1 -timeout 30m $(PORTABLE_TESTS)

## test-other-go: Run the host tests on libraries built with the other accepted Go release
# The library replaces parts of Go's runtime, so each release that cmd/buildlib accepts is tested.
OTHER_GO ?= $(if $(filter go1.27%,$(shell $(GO) env GOVERSION)),go1.26.8,go1.27.3)
OTHER_BUILD = $(BUILD)/$(OTHER_GO)
test-other-go:
	GOTOOLCHAIN=$(OTHER_GO) $(MAKE) BUILD=$(OTHER_BUILD) $(OTHER_BUILD)/libOpenCL.so $(OTHER_BUILD)/clmux \
		$(foreach folder,$(WINDOWS_FOLDERS),$(addprefix $(OTHER_BUILD)/$(folder)/,OpenCL.dll libOpenCL.dll.a))
	CLMUX_TEST_BUILD=$(OTHER_BUILD) $(GO) test -count=1 ./tests/host
	CLMUX_TEST_BUILD=$(OTHER_BUILD) $(GO) test -count=1 -run '^TestHost' ./tests/windows
	GOTOOLCHAIN=$(OTHER_GO) $(GO) test -count=1 ./cmd/buildlib

CONDA_ENVIRONMENT = $(TOOLS)/conda-linux-pyopencl
CONDA_PLATFORM = linux-$(subst x86_64,64,$(shell uname -m))

# tests/makefile checks that the steps of test-all leave out no test behind the tag.
## test-slow: Run the long tests of real programs and of stress. Needs micromamba
test-slow: all
	@mk/need-conda '$(CONDA_ENVIRONMENT)' $(CONDA_PLATFORM) python pyopencl pocl-cpu=7 ocl-icd-system
	CLMUX_TEST_CONDA='$(CONDA_ENVIRONMENT)' $(GO) test -count=1 -timeout 1h -tags slow -run '^TestSlow' ./tests/real ./tests/stress

## test-install: Install the packages in a throwaway Debian, and rebuild them from an empty cache. Needs root
test-install: dist
	$(GO) test -count=1 -timeout 40m -tags slow -run '^TestSlow' ./tests/install

## repeat: Run the host tests 200 times, since a race shows only now and then
repeat: all
	$(GO) test -count=200 -failfast -timeout 2h ./tests/host
