# The command-line tool, its man pages and its shell completions.
TOOL := $(BUILD)/clmux
TOOL_LINK_FLAGS := -s -w -buildid=
# Full RELRO needs a position-independent program, which 386 cannot be without cgo.
TOOL_MODE = $(if $(filter 386,$(or $(GOARCH),$(shell $(GO) env GOARCH))),,-buildmode=pie)
# These are written by a program for this machine, whatever the target is.
MANUAL := GOOS= GOARCH= CGO_ENABLED=0 $(GO) run ./cmd/clmux/internal/manual

TEST_PACKAGES += util-linux man-db gcc-mingw-w64-x86-64-win32 gcc-mingw-w64-i686-win32

.PHONY: man completions
all: $(TOOL)
man: $(BUILD)/man/clmux.1
completions: $(BUILD)/completions/clmux.bash

$(TOOL): $(SOURCES) mk/tool.mk
	CGO_ENABLED=0 $(GO_BUILD) $(TOOL_MODE) -ldflags '$(TOOL_LINK_FLAGS) -bindnow' -o $@ ./cmd/clmux
	@touch $@

$(BUILD)/man/clmux.1: $(SOURCES)
	rm -rf $(@D)
	$(MANUAL) man $(@D)

$(BUILD)/completions/clmux.bash: $(SOURCES)
	$(MANUAL) completions $(@D)
