### Building
# The Linux library and tool. For another architecture, use linux-NAME, or set GOARCH, CC and BUILD.

LIBRARY := $(BUILD)/libOpenCL.so.1
ARCHIVE := $(BUILD)/libOpenCL.a
TOOL := $(BUILD)/clmux
CFLAGS ?= -g
# -Bsymbolic-functions undoes Go's -Bsymbolic, under which dlsym would not show us a program's own stubs.
LIBRARY_LINK_FLAGS := -Wl,-Bsymbolic-functions -Wl,-soname,libOpenCL.so.1 '-Wl,--version-script=$(CURDIR)/exports/zexports.map' \
	-Wl,-z,relro,-z,now,-z,noexecstack,-z,text -Wl,--as-needed -Wl,-O1
PIE_ARCHS := $(foreach target,$(call targets_where,pie,yes),$($(target).goarch))
TOOL_MODE = $(if $(filter $(PIE_ARCHS),$(or $(GOARCH),$(shell $(GO) env GOARCH))),-buildmode=pie)
TOOL_LD_SO = $(firstword $(foreach target,$(call targets_where,goarch,$(or $(GOARCH),$(shell $(GO) env GOARCH))),$($(target).ld.so)))
MANUAL := $(GO_RUN) -tags manual ./cmd/clmux/internal/cli/manual
LINUX_BUILDS := $(addprefix linux-,$(LINUX_TARGETS))

.PHONY: man completions run $(LINUX_BUILDS)
all: $(LIBRARY) $(ARCHIVE) $(BUILD)/libOpenCL.so $(TOOL)

# One run makes both libraries. Before make 4.3, only a pattern rule can say that.
$(BUILD)/lib%.so.1 $(BUILD)/lib%.a: $(SOURCES) mk/linux.mk mk/targets.txt
	$(call cgo_flags,$(CPPFLAGS),$(CFLAGS) -fPIC) \
		$(BUILDLIB) $(if $(GOARCH),-arch $(GOARCH)) -cc "$(CC)" -ldflags $(call go_words,$(LIBRARY_LINK_FLAGS) $(LDFLAGS)) -o $(LIBRARY) -archive $(ARCHIVE) ./cmd/libopencl

$(BUILD)/libOpenCL.so: $(LIBRARY)
	ln -sf libOpenCL.so.1 $@

$(TOOL): $(SOURCES) mk/linux.mk mk/targets.txt
	$(GO_BUILD) $(TOOL_MODE) -ldflags '-bindnow $(addprefix -I=,$(TOOL_LD_SO))' -o $@ ./cmd/clmux
	@touch $@

## run: Build, list the platforms and check a kernel's result
# The example exits with 2 where no driver gives a device.
EXAMPLE := LD_LIBRARY_PATH='$(abspath $(BUILD))' $(BUILD)/saxpy
run: all $(BUILD)/saxpy
	@$(EXAMPLE) || { [ $$? = 2 ] && mk/need pocl-opencl-icd && $(EXAMPLE); }

$(BUILD)/saxpy: cmd/example/saxpy.c $(BUILD)/libOpenCL.so
	@echo '#include <CL/cl.h>' | $(CC) $(CPPFLAGS) -E - >/dev/null 2>&1 || mk/need opencl-c-headers
	$(CC) -O2 -Wall -Wextra $(CPPFLAGS) $(CFLAGS) -L$(BUILD) $(LDFLAGS) -o $@ $< -lOpenCL

## man: Write the man pages
man: $(BUILD)/man/clmux.1
$(BUILD)/man/clmux.1: $(SOURCES)
	rm -rf $(@D)
	$(MANUAL) man $(@D)

## completions: Write the completions for bash, zsh and fish
completions: $(BUILD)/completions/clmux.bash
$(BUILD)/completions/clmux.bash: $(SOURCES)
	$(MANUAL) completions $(@D)

## linux-NAME: Build in build/linux-NAME, for $(LINUX_TARGETS)
$(LINUX_BUILDS): linux-%:
	@command -v $(firstword $(CC_$*)) >/dev/null || mk/need $(call build_packages,$@)
	$(call go_settings,$@) $(MAKE) all CC='$(CC_$*)' BUILD=$(BUILD)/$@
