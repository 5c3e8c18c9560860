### Linting

LINTER_VERSION := v2.15.0
LINTER := $(TOOLS)/golangci-lint-$(LINTER_VERSION)/golangci-lint
ACTIONLINT_VERSION := v1.7.12
ACTIONLINT := $(TOOLS)/actionlint-$(ACTIONLINT_VERSION)/actionlint
TARGET_LINTS := $(addprefix lint-,$(TARGETS))

# Outside CI, NO_INSTALL=1 skips a linter that is missing. A failed download is always an error.
need_linter = GO='$(GO)' mk/need-go $1 || { [ '$(or $(NO_INSTALL),0)' != 0 ] && [ '$(CI)' != true ]; }

# Checking needs no linker, so Debian's clang and headers stand in for zig, which make test does not install.
# Without those headers it takes llvm-mingw's clang.
MINGW_HEADERS := $(wildcard /usr/share/mingw-w64/include)
mingw_clang = $(if $(MINGW_HEADERS),clang --target=$(call triplet,$1) -isystem $(MINGW_HEADERS),$(MINGW_$(1:windows-%=%))clang)
lint_compiler = $(if $(filter zig,$($1.libc)),$(mingw_clang),$(call compiler,$1))

.PHONY: lint lint-sources linters $(TARGET_LINTS)

## lint: Run every check below
lint: lint-sources $(TARGET_LINTS)

## lint-sources: Check the generated files, the overlay's formatting and the workflow
# golangci-lint cannot load the overlay, which compiles only in the place of Go's own files.
lint-sources: linters
	$(GO_RUN) ./cmd/clgen -check
	! "$$($(GO) env GOROOT)/bin/gofmt" -l cmd/buildlib/_overlay 2>&1 | grep .
	! command -v '$(ACTIONLINT)' >/dev/null || '$(ACTIONLINT)' .github/workflows/*.yml

## lint-NAME: Check the Go and the C for $(TARGETS)
$(TARGET_LINTS): lint-%: linters
	GO='$(GO)' GOFLAGS="$$($(GO) env GOFLAGS) $(TRIMPATH)" $(call go_settings,$*) CC='$(call lint_compiler,$*)' TESTED_BY=$($*.tested-by) LINTER='$(if $($*.linter),$(LINTER))' mk/lint

## linters: Install golangci-lint and actionlint
linters:
	@$(call need_linter,'$(LINTER)' github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINTER_VERSION))
	@$(call need_linter,'$(ACTIONLINT)' github.com/rhysd/actionlint/cmd/actionlint@$(ACTIONLINT_VERSION))
