.PHONY: test test-all repeat test-packages lint

# Other files add the packages that their tests need, the targets that build
# what those tests use, and any further targets to run (TEST_STEPS).
TEST_PACKAGES += gcc-i686-linux-gnu libc6-dev-i386-cross gcc-aarch64-linux-gnu libc6-dev-arm64-cross
TEST_PACKAGES += gcc-mingw-w64-x86-64-win32 gcc-mingw-w64-i686-win32
TEST_BUILDS += all

test: test-packages
	$(MAKE) $(TEST_BUILDS)
	$(MAKE) lint
	$(GO) test -count=1 -timeout 18m ./...
	$(if $(TEST_STEPS),$(MAKE) $(TEST_STEPS))

# The slow tests too.
test-all: test
	@mk/need $(TEST_ALL_PACKAGES)
	$(MAKE) repeat $(TEST_ALL_STEPS)

# A race with the host shows only now and then.
repeat: all
	$(GO) test -count=200 -failfast -timeout 2h ./tests/host

test-packages:
	@mk/need $(TEST_PACKAGES)

LINTER_VERSION := v2.15.0
LINTER_FOLDER := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/clmux/golangci-lint-$(LINTER_VERSION)
LINTER := $(LINTER_FOLDER)/golangci-lint

lint:
	$(GO) run ./cmd/clgen -check
	@if [ ! -x '$(LINTER)' ] && [ '$(or $(NO_INSTALL),0)' = 0 ]; then \
		echo 'Installing golangci-lint $(LINTER_VERSION) in $(LINTER_FOLDER) (NO_INSTALL=1 prevents this)'; \
		GOBIN='$(LINTER_FOLDER)' $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINTER_VERSION); \
	fi
	GO='$(GO)' LINTER='$(LINTER)' mk/lint
