.PHONY: dist dist-windows dist-windows-packages nfpm test-install

DIST ?= dist
DIST_ARCHS ?= amd64 arm64 386
DIST_LINUX := $(addprefix dist-,$(DIST_ARCHS))
MAINTAINER ?= The clmux project
# The notice of the C runtime that is linked into the DLL.
MINGW_NOTICE ?= /usr/share/doc/mingw-w64-common/copyright
SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null)

NFPM_VERSION := v2.48.0
NFPM_FOLDER := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/clmux/nfpm-$(NFPM_VERSION)
NFPM ?= $(NFPM_FOLDER)/nfpm

PACK = GO='$(GO)' VERSION='$(VERSION)' SOURCE_DATE_EPOCH='$(SOURCE_DATE_EPOCH)'

dist: $(DIST_LINUX) dist-windows
	cd '$(DIST)' && LC_ALL=C sh -c 'sha256sum clmux[-_]$(VERSION)-*' >SHA256SUMS

.PHONY: $(DIST_LINUX)
$(DIST_LINUX): dist-%: nfpm linux-%
	$(PACK) NFPM='$(NFPM)' MAINTAINER='$(MAINTAINER)' packaging/pack-linux $* $(BUILD)/linux-$*/tree '$(DIST)'

dist-windows-packages:
	@mk/need zip $(WINDOWS_BUILD_PACKAGES)

dist-windows: dist-windows-packages windows
	$(PACK) MINGW_NOTICE='$(MINGW_NOTICE)' packaging/pack-windows $(BUILD) '$(DIST)'

nfpm:
	@command -v '$(NFPM)' >/dev/null || if [ '$(or $(NO_INSTALL),0)' = 0 ]; then \
		echo 'Installing nfpm $(NFPM_VERSION) in $(NFPM_FOLDER) (NO_INSTALL=1 prevents this)'; \
		GOBIN='$(NFPM_FOLDER)' GOOS= GOARCH= $(GO) install github.com/goreleaser/nfpm/v2/cmd/nfpm@$(NFPM_VERSION); \
	else \
		echo 'NO_INSTALL is set and there is no $(NFPM). Install nfpm $(NFPM_VERSION) and give NFPM=PATH.' >&2; exit 1; \
	fi

# Builds everything again from nothing, and a Debian system to install it on. It needs root.
test-install: dist
	$(GO) test -count=1 -timeout 40m -tags slow -run Slow ./tests/install

TEST_PACKAGES += rpm cpio zip
TEST_BUILDS += dist
TEST_ALL_PACKAGES += mmdebstrap
TEST_ALL_STEPS += test-install
