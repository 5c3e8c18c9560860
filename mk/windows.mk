# The DLL, its import libraries, the static library and the tool, cross-built with mingw-w64.

LLVM_DLLTOOL ?= llvm-dlltool
# CFLAGS, CPPFLAGS and LDFLAGS are for Linux, and most distributions' would stop mingw-w64.
WINDOWS_CFLAGS ?= -g
WINDOWS_FOLDERS := $(addprefix windows-,$(WINDOWS_TARGETS))
WINDOWS_BUILD_PACKAGES := $(foreach target,$(WINDOWS_FOLDERS),$(call build_packages,$(target)))

WINDOWS_FILES := OpenCL.dll OpenCL.lib libOpenCL.dll.a clmux.exe
# The static library is one object, from a partial link. For Windows only GNU ld can make that.
WITH_ARCHIVE := $(call targets_where,libc,mingw)
has_archive = $(filter windows-$*,$(WITH_ARCHIVE))
WINDOWS_COMPILERS := $(addprefix compiler-,$(WINDOWS_TARGETS))
ZIG_VERSION := 0.15.2

.PHONY: windows $(WINDOWS_FOLDERS) $(WINDOWS_COMPILERS)
## windows: Build the Windows targets whose compilers Debian has, which leaves out arm64
windows: $(call targets_where,libc,mingw)

## windows-NAME: Build in build/windows-NAME, for $(WINDOWS_TARGETS)
$(WINDOWS_FOLDERS): windows-%: compiler-% $(BUILD)/sources.txt
	$(MAKE) --no-print-directory $(addprefix $(BUILD)/$@/,$(WINDOWS_FILES) $(if $(has_archive),libOpenCL_static.a))

## compiler-NAME: Install the Windows compiler, if it is missing, for $(WINDOWS_TARGETS)
$(WINDOWS_COMPILERS): compiler-%:
	@case $$(command -v $(MINGW_$*)gcc) in \
	'$(ZIG_SCRIPTS)'/*) mk/need $(zig_build_packages) && mk/need-conda '$(TOOLS)/conda-zig' $(CONDA_PLATFORM) zig=$(ZIG_VERSION) ;; \
	'') mk/need $(call build_packages,windows-$*) ;; \
	esac
	@command -v $(firstword $(LLVM_DLLTOOL)) >/dev/null || mk/need llvm

DLL_LINK_FLAGS = -Wl,--disable-stdcall-fixup -Wl,--no-insert-timestamp \
	-static-libgcc '$(CURDIR)/exports/zexports_windows_$*.def' '$(abspath $(BUILD))/objects/version-$*.o'

# Windows would map the debug sections into each process, so they go in a file beside the DLL. Without a date, objcopy writes today's.
# That file is linked under the DLL's name, because lld puts its output's name in the export table.
$(BUILD)/windows-%/OpenCL.dll: $(SOURCES) mk/windows.mk mk/targets.txt $(wildcard mk/zig/*) $(BUILD)/objects/version-%.o
	@mkdir -p $(@D) $(BUILD)/objects/$*
	$(call cgo_flags,$(WINDOWS_CPPFLAGS),$(WINDOWS_CFLAGS)) $(windows-$*.goenv) \
		$(BUILDLIB) -os windows -arch $(windows-$*.goarch) -cc $(MINGW_$*)gcc -ldflags $(call go_words,$(DLL_LINK_FLAGS) $(WINDOWS_LDFLAGS)) \
		$(if $(has_archive),-archive $(BUILD)/objects/$*/static.a) -o $(BUILD)/objects/$*/$(@F) ./cmd/libopencl
	@mv $(BUILD)/objects/$*/$(@F) $@.debug
	SOURCE_DATE_EPOCH=0 $(MINGW_$*)objcopy --strip-debug --add-gnu-debuglink=$@.debug $@.debug $@

$(BUILD)/windows-%/libOpenCL_static.a: $(BUILD)/windows-%/OpenCL.dll
	cp $(BUILD)/objects/$*/static.a $@

comma := ,
.PRECIOUS: $(BUILD)/objects/version-%.o
$(BUILD)/objects/version-%.o: exports/version_windows.rc internal/release/release.go
	@mkdir -p $(@D)
	$(MINGW_$*)windres -DRELEASE=$(VERSION) -DRELEASE_NUMBERS=$(subst .,$(comma),$(firstword $(subst -, ,$(VERSION)))) $< $@

# Microsoft's linker needs the short import format, which only LLVM's tool writes.
$(BUILD)/windows-%/OpenCL.lib: exports/zimports_windows_%.def
	@mkdir -p $(@D)
	$(LLVM_DLLTOOL) -m $(patsubst amd64,i386:x86-64,$(patsubst 386,i386,$*)) -k -d $< -l $@

# GNU's dlltool names its symbols and scratch files after the path that it is given. LLVM's has neither flag, and needs neither.
GNU_DLLTOOL_FLAGS = $(if $(filter mingw,$(windows-$*.libc)),--deterministic-libraries --temp-prefix OpenCL)
$(BUILD)/windows-%/libOpenCL.dll.a: exports/zimports_windows_%.def
	@mkdir -p $(@D)
	cd $(@D) && $(MINGW_$*)dlltool -k $(GNU_DLLTOOL_FLAGS) -d '$(CURDIR)/$<' -l $(@F)

$(BUILD)/windows-%/clmux.exe: $(SOURCES) mk/windows.mk mk/targets.txt
	$(call go_settings,windows-$*) $(GO_BUILD) -o $@ ./cmd/clmux
	@touch $@
