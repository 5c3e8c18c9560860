# The archives and packages. The scripts in packaging/ strip copies of the built files and pack them.

DIST ?= dist
DIST_ARCHS ?= $(PACKED_TARGETS)
DIST_LINUX := $(addprefix dist-,$(PACKED_TARGETS))
MAINTAINER ?= The clmux project
# The notice of the C runtime that is linked into the DLL.
MINGW_NOTICE ?= /usr/share/doc/mingw-w64-common/copyright
SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null)

NFPM_VERSION := v2.48.0
NFPM ?= $(TOOLS)/nfpm-$(NFPM_VERSION)/nfpm

PACK = GO='$(GO)' VERSION='$(VERSION)' SOURCE_DATE_EPOCH='$(SOURCE_DATE_EPOCH)'

.PHONY: dist $(DIST_LINUX) dist-windows dist-windows-packages nfpm

## dist: Write every archive and package, and SHA256SUMS, to dist
dist: $(addprefix dist-,$(DIST_ARCHS)) dist-windows
	cd '$(DIST)' && LC_ALL=C sh -c 'sha256sum clmux[-_]$(VERSION)-*' >SHA256SUMS

## dist-NAME: Write the tarball, .deb and .rpm for $(PACKED_TARGETS)
$(DIST_LINUX): dist-%: nfpm linux-%
	$(PACK) NFPM='$(NFPM)' MAINTAINER='$(MAINTAINER)' STRIP="$$($(CC_$*) -print-prog-name=strip)" \
		DEB_ARCH=$(linux-$*.deb) RPM_ARCH=$(linux-$*.rpm) MULTIARCH=$(linux-$*.multiarch) \
		packaging/pack-linux $* $(BUILD)/linux-$*/tree '$(DIST)'

## dist-windows: Write the Windows zip
dist-windows: dist-windows-packages $(WINDOWS_FOLDERS)
	$(MAKE) --no-print-directory $(WINDOWS_FOLDERS:%=$(BUILD)/%/stripped/clmux.exe) $(WITH_ARCHIVE:%=$(BUILD)/%/stripped/libOpenCL_static.a)
	$(PACK) MINGW_NOTICE='$(MINGW_NOTICE)' packaging/pack-windows $(BUILD) '$(DIST)' $(WINDOWS_TARGETS)

# Go puts the debug sections between others, so strip would leave a gap, which the PE format forbids. The tool is linked again instead.
$(BUILD)/windows-%/stripped/clmux.exe: $(BUILD)/windows-%/clmux.exe
	$(call go_settings,windows-$*) $(GO_BUILD) -ldflags "-s -w -buildid=$$($(GO) tool buildid $<)" -o $@ ./cmd/clmux
	@touch $@

$(BUILD)/windows-%/stripped/libOpenCL_static.a: $(BUILD)/windows-%/libOpenCL_static.a
	@mkdir -p $(@D)
	$(MINGW_$*)objcopy --enable-deterministic-archives --strip-debug $< $@

## dist-windows-packages: Install the Debian packages that dist-windows needs
dist-windows-packages:
	@mk/need zip $(WINDOWS_BUILD_PACKAGES)

## nfpm: Install the program that writes the .deb and the .rpm
nfpm:
	@GO='$(GO)' mk/need-go '$(NFPM)' github.com/goreleaser/nfpm/v2/cmd/nfpm@$(NFPM_VERSION)
