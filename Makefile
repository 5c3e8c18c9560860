# `make` needs only Go and a C compiler. `make help` lists the targets, from the
# comments that begin with ##. Each file in mk/ adds one area's targets.

GO ?= go
BUILD ?= build
VERSION := $(shell sed -n 's/^const Version = "\(.*\)"/\1/p' internal/release/release.go)
SOURCE_FILES := go.mod go.sum Makefile $(sort $(shell find cmd exports icd internal loader registry -type f ! -name '*_test.go' ! -path '*/testdata/*'))
SOURCES := $(SOURCE_FILES) $(BUILD)/sources.txt

# These programs have no C, so Go's own linker must link them, whatever a distribution's GOFLAGS ask for. A later flag wins.
WITHOUT_C := -buildmode=default -ldflags=
# The products are built with -trimpath, so that two builds of one commit are identical. Go keys its cache
# on that flag, so the build tools, the linters and the tests use it too, and reuse the compiled packages.
TRIMPATH := -trimpath
GO_BUILD := CGO_ENABLED=0 $(GO) build $(WITHOUT_C) $(TRIMPATH) -buildvcs=false
# Runs a program on this machine, whatever the target is.
GO_RUN := GOOS= GOARCH= CGO_ENABLED=0 $(GO) run $(WITHOUT_C) $(TRIMPATH)
# Builds a library that runs without Go's scheduler.
BUILDLIB := $(GO_RUN) ./cmd/buildlib $(if $(filter-out 0,$(UNTESTED_GO)),-untested)
# Where nfpm and the linters are installed.
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/clmux

# $(call go_words,FLAGS) lets the shell read flags, as it would for a compiler, and quotes them again for Go.
go_words = "$$(for word in $1; do printf "'%s' " "$$word"; done)"
# $(call cgo_flags,CPPFLAGS,CFLAGS). Entry points must be tail calls and unwinders must find the
# functions that inline assembly names, so -O2 and -fno-lto come after the user's flags.
# So does -fno-function-sections, since the static library's code must stay in one piece.
cgo_flags = CGO_CPPFLAGS=$(call go_words,$(CGO_CPPFLAGS) $1) CGO_CFLAGS=$(call go_words,$(CGO_CFLAGS) $2 -O2 -fno-lto -fno-function-sections)

.PHONY: all generate signatures clean help

### General
## all: Build the library, the tool and the files to install (the default)
all:

# Modification times would not show that a source was deleted or renamed, so the list of sources is a prerequisite too.
ifneq ($(SOURCE_FILES),$(shell cat '$(BUILD)/sources.txt' 2>/dev/null))
.PHONY: $(BUILD)/sources.txt
endif
$(BUILD)/sources.txt:
	@mkdir -p $(@D) && echo '$(SOURCE_FILES)' >$@

## generate: Write the generated files again
generate:
	$(GO) run ./cmd/clgen
	$(GO) test ./cmd/clmux/internal/diagnosis/finding -run TestThePageOfFindingsIsFresh -update
	for file in $$(grep -rl '^//sys ' internal registry); do $(GO) tool mkwinsyscall -output $${file%/*}/zsyscall_windows.go $$file || exit; done

## signatures: Write again the lists of what the library takes from Go by name
# make generate does not do this, because a person must review each difference (CONTRIBUTING.md).
WRITE_SIGNATURES = $(BUILDLIB) -signatures cmd/buildlib ./cmd/libopencl \
	$(foreach target,$(call targets_where,goarch,%),$(firstword $(subst -, ,$(target)))-$($(target).goarch))
signatures:
	$(WRITE_SIGNATURES)
	GOTOOLCHAIN=$(OTHER_GO) $(WRITE_SIGNATURES)

## clean: Delete build and dist
clean:
	rm -rf $(BUILD) dist

## help: Print this list
help:
	@sed -n '$(foreach list,TARGETS LINUX_TARGETS WINDOWS_TARGETS PACKED_TARGETS,s/$$($(list))/$($(list))/;) /^##/p' $(MAKEFILE_LIST) | \
		awk '$$1 == "###" { print gap substr($$0, 5); gap = "\n"; next } { printf "  %-23s%s\n", substr($$2, 1, length($$2) - 1), substr($$0, length($$2) + 5) }'

include $(addprefix mk/,targets.mk linux.mk windows.mk install.mk dist.mk check.mk test.mk lint.mk bench.mk)
