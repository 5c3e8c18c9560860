# The DLL, its import libraries and the tool, cross-built with mingw-w64.

LLVM_DLLTOOL ?= llvm-dlltool
# CFLAGS, CPPFLAGS and LDFLAGS are for Linux, and most distributions' would stop mingw-w64.
WINDOWS_CFLAGS ?= -g
WINDOWS_FOLDERS := $(addprefix windows-,$(WINDOWS_TARGETS))
WINDOWS_BUILD_PACKAGES := $(foreach target,$(WINDOWS_FOLDERS),$(call build_packages,$(target)))

.PHONY: windows
## windows: Build in build/windows-NAME, for each Windows target
windows: $(foreach folder,$(WINDOWS_FOLDERS),$(addprefix $(BUILD)/$(folder)/,OpenCL.dll OpenCL.lib libOpenCL.dll.a clmux.exe))

# The first flag makes Go omit its own .def file and the second undoes it, which leaves exactly our exports.
DLL_LINK_FLAGS = -Wl,--export-all-symbols -Wl,--exclude-all-symbols -Wl,--disable-stdcall-fixup -Wl,--no-insert-timestamp \
	-static-libgcc '$(CURDIR)/exports/zexports_windows_$*.def' '$(abspath $(BUILD))/objects/version-$*.o'

# Windows would map the debug sections into each process, so they go in a file beside the DLL. Without a date, objcopy writes today's.
$(BUILD)/windows-%/OpenCL.dll: $(SOURCES) mk/windows.mk mk/targets.txt $(BUILD)/objects/version-%.o
	$(call cgo_flags,$(WINDOWS_CPPFLAGS),$(WINDOWS_CFLAGS)) $(windows-$*.goenv) \
		$(BUILDLIB) -os windows -arch $(windows-$*.goarch) -cc $(MINGW_$*)gcc -ldflags $(call go_words,$(DLL_LINK_FLAGS) $(WINDOWS_LDFLAGS)) -o $@.debug ./cmd/libopencl
	SOURCE_DATE_EPOCH=0 $(MINGW_$*)objcopy --strip-debug --add-gnu-debuglink=$@.debug $@.debug $@

comma := ,
.PRECIOUS: $(BUILD)/objects/version-%.o
$(BUILD)/objects/version-%.o: exports/version_windows.rc internal/release/release.go
	@mkdir -p $(@D)
	$(MINGW_$*)windres -DRELEASE=$(VERSION) -DRELEASE_NUMBERS=$(subst .,$(comma),$(firstword $(subst -, ,$(VERSION)))) $< $@

# Microsoft's linker needs the short import format, which only LLVM's tool writes.
$(BUILD)/windows-%/OpenCL.lib: exports/zimports_windows_%.def
	@mkdir -p $(@D)
	$(LLVM_DLLTOOL) -m $(patsubst amd64,i386:x86-64,$(patsubst 386,i386,$*)) -k -d $< -l $@

# dlltool names its symbols and scratch files after the path that it is given.
$(BUILD)/windows-%/libOpenCL.dll.a: exports/zimports_windows_%.def
	@mkdir -p $(@D)
	cd $(@D) && $(MINGW_$*)dlltool -k --deterministic-libraries --temp-prefix OpenCL -d '$(CURDIR)/$<' -l $(@F)

$(BUILD)/windows-%/clmux.exe: $(SOURCES) mk/windows.mk mk/targets.txt
	$(call go_settings,windows-$*) $(GO_BUILD) -o $@ ./cmd/clmux
	@touch $@
