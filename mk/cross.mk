# The Linux builds that are shipped or tested beside this machine's own, each in $(BUILD)/linux-NAME.
CC_amd64 ?= x86_64-linux-gnu-gcc
CC_arm64 ?= aarch64-linux-gnu-gcc
CC_386 ?= i686-linux-gnu-gcc
CC_musl ?= musl-gcc
CC_PACKAGES_amd64 := gcc-x86-64-linux-gnu libc6-dev-amd64-cross
CC_PACKAGES_arm64 := gcc-aarch64-linux-gnu libc6-dev-arm64-cross
CC_PACKAGES_386 := gcc-i686-linux-gnu libc6-dev-i386-cross
CC_PACKAGES_musl := musl-tools
EXEC_arm64 ?= qemu-aarch64 -L /usr/aarch64-linux-gnu

LINUX_TARGETS := amd64 arm64 386 musl
.PHONY: $(addprefix linux-,$(LINUX_TARGETS)) $(addprefix test-,$(LINUX_TARGETS))

$(addprefix linux-,$(LINUX_TARGETS)): linux-%:
	@command -v $(firstword $(CC_$*)) >/dev/null || mk/need $(CC_PACKAGES_$*)
	GOARCH=$(filter-out musl,$*) $(MAKE) all CC='$(CC_$*)' BUILD=$(BUILD)/$@

# The other packages need real drivers, which are installed for this machine's architecture only.
PORTABLE_TESTS := $(addprefix ./tests/,abi discovery dispatch host layers normalise settings)

$(addprefix test-,$(LINUX_TARGETS)): test-%: linux-%
	CLMUX_TEST_BUILD=$(BUILD)/linux-$* CLMUX_TEST_CC='$(CC_$*)' CLMUX_TEST_EXEC='$(EXEC_$*)' \
		$(GO) test -count=1 -timeout 30m $(PORTABLE_TESTS)

TEST_PACKAGES += g++-i686-linux-gnu g++-aarch64-linux-gnu qemu-user musl-tools libc6:i386
TEST_BUILDS += $(addprefix linux-,$(LINUX_TARGETS))
TEST_STEPS += test-386 test-arm64 test-musl
