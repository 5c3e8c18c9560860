# The command-line tool, its man pages and its shell completions.
TOOL := $(BUILD)/clmux
TOOL_LINK_FLAGS := -s -w -buildid=
# These are written by a program for this machine, whatever the target is.
MANUAL := GOOS= GOARCH= CGO_ENABLED=0 $(GO) run ./internal/tool/manual

TEST_PACKAGES += util-linux man-db gcc-mingw-w64-x86-64 gcc-mingw-w64-i686

.PHONY: man completions
all: $(TOOL)
man: $(BUILD)/man/clmux.1
completions: $(BUILD)/completions/clmux.bash

$(TOOL): $(SOURCES) mk/tool.mk
	CGO_ENABLED=0 $(GO_BUILD) -ldflags '$(TOOL_LINK_FLAGS)' -o $@ ./cmd/clmux
	@touch $@

$(BUILD)/man/clmux.1: $(SOURCES)
	rm -rf $(@D)
	$(MANUAL) man $(@D)

$(BUILD)/completions/clmux.bash: $(SOURCES)
	$(MANUAL) completions $(@D)
