### Testing in full
# These install what they need with apt. NO_INSTALL=1 makes them only name it.

# The targets that make test builds and runs. It only lints the others.
QUICK_TARGETS := $(call targets_where,tested-by,test)

WINE_PACKAGES := wine wine64 wine32:i386
# Every target's C compiler, for its warnings, and what runs the quick targets' tests.
TEST_PACKAGES := $(foreach target,$(TARGETS),$(call build_packages,$(target))) $(foreach target,$(QUICK_TARGETS),$(call test_packages,$(target)))
# Headers to compile against, the loader to compare with, Debian's CPU drivers, and two programs that use them.
TEST_PACKAGES += opencl-c-headers opencl-clhpp-headers ocl-icd-libopencl1 pocl-opencl-icd mesa-opencl-icd oclgrind clinfo python3-pyopencl
# tests/host, tests/stress and tests/tool
TEST_PACKAGES += gdb valgrind clang libclang-rt-dev libgc-dev util-linux mount man-db acl
# tests/install and cmd/buildlib
TEST_PACKAGES += cmake pkgconf mold
# tests/windows
TEST_PACKAGES += $(WINE_PACKAGES) lld

TEST_ALL_PACKAGES := $(TEST_PACKAGES) $(foreach target,$(TARGETS),$(call test_packages,$(target)))
# tests/real
TEST_ALL_PACKAGES += ffmpeg piglit libclblast-dev python3-opencv default-jdk-headless libjna-java openmpi-bin mpich hashcat
# tests/install
TEST_ALL_PACKAGES += git rpm cpio zip dpkg-dev mmdebstrap
# tests/trace
TEST_ALL_PACKAGES += libboost-dev

# Vet is left to make lint.
GO_TEST := $(GO) test $(TRIMPATH) -vet=off
# The packages that use Wine take longest and mostly wait for it, so they start first.
EVERY_PACKAGE := ./tests/windows ./tests/tool ./...
# Two steps at a time fill the gaps where one downloads, links or compiles C.
IN_PARALLEL = --jobs=2 --output-sync --no-print-directory

LINUX_TESTS := $(addprefix test-,$(LINUX_TARGETS))

.PHONY: test test-all test-packages test-all-packages test-slow $(LINUX_TESTS) test-static test-wine10 test-windows-arm64 test-other-go repeat

## test: Lint, and run all but the slow tests, on Linux amd64 and under Wine
test:
	$(MAKE) --jobs=2 test-packages linters
	$(MAKE) all
	$(MAKE) $(IN_PARALLEL) $(filter linux-%,$(QUICK_TARGETS)) windows
	$(MAKE) $(IN_PARALLEL) lint
	$(GO_TEST) -count=1 -timeout 18m $(EVERY_PACKAGE)

## test-all: Lint, and run every test, for every target
test-all: test-all-packages
	$(MAKE) $(IN_PARALLEL) lint
	$(MAKE) test-slow $(addprefix test-,$(call names,linux,$(call targets_where,tested-by,test-all))) test-static
	$(MAKE) $(IN_PARALLEL) test-windows-arm64 test-wine10
	$(MAKE) test-other-go repeat

## test-packages: Install the Debian packages that test needs
test-packages:
	@mk/need $(TEST_PACKAGES)

## test-all-packages: Install the Debian packages that test-all needs
test-all-packages:
	@mk/need $(TEST_ALL_PACKAGES)

CONDA_PYOPENCL := $(TOOLS)/conda-linux-pyopencl
CONDA_PLATFORM = linux-$(subst x86_64,64,$(shell uname -m))
CONDA_INTEL := $(TOOLS)/conda-linux-intel
NEED_INTEL = [ $(CONDA_PLATFORM) != linux-64 ] || mk/need-conda '$(CONDA_INTEL)' linux-64 intel-opencl-rt=2026
# Microsoft's compiler built this Python, unlike every other host of the DLL in the tests.
CONDA_WINDOWS_PYTHON := $(TOOLS)/conda-windows-python
NEED_WINDOWS_PYTHON = mk/need-conda '$(CONDA_WINDOWS_PYTHON)' win-64 python=3.13

## test-slow: Run the tests of make test and the slow ones: packages, rebuilds and large programs. Needs micromamba and root
test-slow: test-all-packages
	@mk/need-conda '$(CONDA_PYOPENCL)' $(CONDA_PLATFORM) python pyopencl pocl-cpu=7 ocl-icd-system
	@$(NEED_INTEL)
	@$(NEED_WINDOWS_PYTHON)
	$(MAKE) all $(LINUX_BUILDS) windows dist
	CLMUX_TEST_SLOW=1 CLMUX_TEST_CONDA='$(CONDA_PYOPENCL)' CLMUX_TEST_CONDA_INTEL='$(CONDA_INTEL)' \
		CLMUX_TEST_WINDOWS_PYTHON='$(CONDA_WINDOWS_PYTHON)' $(GO_TEST) -count=1 -timeout 1h $(EVERY_PACKAGE)

# These need real drivers, sanitizers or the tool's child processes, which other targets lack, or choose their own targets.
# Every other package in tests runs for each target.
NATIVE_TESTS := bench cross graph harness install makefile real stress targets tool windows wine
PORTABLE_TESTS = $(filter-out $(NATIVE_TESTS:%=clmux/tests/%),$(shell $(GO) list ./tests/...))

## test-NAME: Run the black-box tests for $(LINUX_TARGETS)
$(LINUX_TESTS): test-%: linux-%
	@mk/need opencl-c-headers $(call test_packages,linux-$*)
	@echo 'Skipped for $*, since make test runs them for this machine: $(NATIVE_TESTS:%=tests/%)'
	CLMUX_TEST_BUILD=$(BUILD)/linux-$* CLMUX_TEST_CC='$(CC_$*)' CLMUX_TEST_EXEC='$(EXEC_$*)' \
		$(GO_TEST) -count=1 -timeout 30m $(PORTABLE_TESTS)

## test-static: Run the host tests on the static library, linked by GNU ld and by lld
test-static: test-packages
	$(MAKE) all
	for linker in bfd lld; do CLMUX_TEST_STATIC=$$linker $(GO_TEST) -count=1 ./tests/host || exit; done

# $(call wine10,ARCH) is the folder of Debian 13's Wine, and $(call test_on_wine10,ARCH) is go test on it.
wine10 = $(TOOLS)/wine10-$1
test_on_wine10 = CLMUX_TEST_SLOW=1 CLMUX_TEST_WINE='$(call wine10,$1)' CLMUX_TEST_WINE_ARCH=$1 MINGW_$1='$(MINGW_$1)' \
	CLMUX_TEST_WINDOWS_PYTHON='$(CONDA_WINDOWS_PYTHON)' $(GO_TEST) -count=1 -timeout 1h
TOOL_TESTS_ON_WINE = $(shell sed -n 's/^func \(Test[[:alnum:]]*\).*/\1/p' tests/tool/*wine_test.go | paste -s -d '|')
WINE10_PACKAGES := mmdebstrap opencl-c-headers opencl-clhpp-headers clang lld $(foreach target,$(filter windows-%,$(QUICK_TARGETS)),$(call test_packages,$(target)))
# With qemu's default processor, every call and return would compute a pointer's signature.
NEED_ARM64_WINE = mk/need $(WINE10_PACKAGES) qemu-user && mk/need-wine '$(call wine10,arm64)' arm64 qemu-aarch64 -cpu cortex-a72

## test-wine10: Run the amd64 DLL's tests under Wine 10, unpacked in ~/.cache/clmux
# make test-all runs this beside the next target, so the files that both need are prerequisites, and are built once.
test-wine10: all windows
	@mk/need $(WINE10_PACKAGES)
	@mk/need-wine '$(call wine10,amd64)' amd64
	@$(NEED_WINDOWS_PYTHON)
	$(call test_on_wine10,amd64) ./tests/windows ./tests/wine

## test-windows-arm64: Run the tests of the arm64 DLL and tool under Wine 10 and qemu
test-windows-arm64: all windows windows-arm64
	@$(NEED_ARM64_WINE)
	$(call test_on_wine10,arm64) ./tests/windows ./tests/wine
	$(call test_on_wine10,arm64) -run '^($(TOOL_TESTS_ON_WINE))$$' ./tests/tool

## test-other-go: Run the host tests on libraries built with the other accepted Go release
# The library replaces parts of Go's runtime, so each release that cmd/buildlib accepts is tested.
OTHER_GO ?= $(if $(filter go1.27%,$(shell $(GO) env GOVERSION)),go1.26.8,go1.27.3)
OTHER_BUILD = $(BUILD)/$(OTHER_GO)
test-other-go: $(WINDOWS_COMPILERS)
	@$(NEED_ARM64_WINE)
	GOTOOLCHAIN=$(OTHER_GO) $(MAKE) BUILD=$(OTHER_BUILD) $(OTHER_BUILD)/libOpenCL.so $(OTHER_BUILD)/clmux \
		$(foreach folder,$(WINDOWS_FOLDERS),$(addprefix $(OTHER_BUILD)/$(folder)/,OpenCL.dll libOpenCL.dll.a))
	CLMUX_TEST_BUILD=$(OTHER_BUILD) $(GO_TEST) -count=1 ./tests/host ./tests/static
	CLMUX_TEST_BUILD=$(OTHER_BUILD) $(GO_TEST) -count=1 -run '^TestHost' ./tests/windows
	CLMUX_TEST_BUILD=$(OTHER_BUILD) $(call test_on_wine10,arm64) -run '^TestHost(Can|Catches|State|SeesFaults)' ./tests/windows
	CLMUX_TEST_SLOW=1 GOTOOLCHAIN=$(OTHER_GO) $(GO_TEST) -count=1 ./cmd/buildlib

## repeat: Run the host tests 200 times, since a race shows only now and then
# Many of them sleep, so more run at once than there are processors.
repeat: all
	$(GO_TEST) -parallel 8 -count=200 -failfast -timeout 2h ./tests/host
