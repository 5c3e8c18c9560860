.PHONY: windows bench-windows conformance-windows

WINDOWS_BUILD_PACKAGES := gcc-mingw-w64-x86-64-win32 gcc-mingw-w64-i686-win32 llvm
WINE_PACKAGES := wine wine64 wine32:i386
TEST_PACKAGES += $(WINDOWS_BUILD_PACKAGES) $(WINE_PACKAGES) clang lld g++-mingw-w64-x86-64-win32 g++-mingw-w64-i686-win32
TEST_BUILDS += windows

MINGW_amd64 ?= x86_64-w64-mingw32-
MINGW_386 ?= i686-w64-mingw32-
LLVM_DLLTOOL ?= llvm-dlltool
DLLTOOL_MACHINE_amd64 := i386:x86-64
DLLTOOL_MACHINE_386 := i386

WINDOWS_FILES := OpenCL.dll OpenCL.lib libOpenCL.dll.a clmux.exe
windows: $(foreach arch,amd64 386,$(addprefix $(BUILD)/windows-$(arch)/,$(WINDOWS_FILES)))

# The first flag makes Go omit its own .def file and the second undoes it, which leaves exactly our exports.
DLL_LINK_FLAGS = -Wl,--export-all-symbols -Wl,--exclude-all-symbols -Wl,--disable-stdcall-fixup -Wl,--no-insert-timestamp \
	-static-libgcc '$(CURDIR)/exports/zexports_windows_$*.def' '$(abspath $(BUILD))/objects/version-$*.o'

$(BUILD)/windows-%/OpenCL.dll: $(SOURCES) mk/windows.mk $(BUILD)/objects/version-%.o
	$(GUEST) -os windows -arch $* -cc $(MINGW_$*)gcc -ldflags "$(DLL_LINK_FLAGS)" -o $@ ./cmd/libopencl

comma := ,
.PRECIOUS: $(BUILD)/objects/version-%.o
$(BUILD)/objects/version-%.o: exports/version_windows.rc internal/release/release.go
	@mkdir -p $(@D)
	$(MINGW_$*)windres -DRELEASE=$(VERSION) -DRELEASE_NUMBERS=$(subst .,$(comma),$(firstword $(subst -, ,$(VERSION)))) $< $@

# Microsoft's linker needs the short import format, which only LLVM's tool writes.
$(BUILD)/windows-%/OpenCL.lib: exports/zimports_windows_%.def
	@mkdir -p $(@D)
	$(LLVM_DLLTOOL) -m $(DLLTOOL_MACHINE_$*) -k -d $< -l $@

# The tool names its symbols and scratch files after the path that it is given.
$(BUILD)/windows-%/libOpenCL.dll.a: exports/zimports_windows_%.def
	@mkdir -p $(@D)
	cd $(@D) && $(MINGW_$*)dlltool -k --deterministic-libraries --temp-prefix OpenCL -d '$(CURDIR)/$<' -l $(@F)

$(BUILD)/windows-%/clmux.exe: $(SOURCES)
	CGO_ENABLED=0 GOOS=windows GOARCH=$* $(GO_BUILD) -ldflags "$(TOOL_LINK_FLAGS)" -o $@ ./cmd/clmux

# PEER=DIR adds another loader: the OpenCL.dll in DIR-amd64 and DIR-386, or else in DIR.
bench-windows: windows
	@mk/need opencl-c-headers $(WINE_PACKAGES)
	PEER='$(if $(PEER),$(abspath $(PEER)))' $(GO) test -run '^$$' -bench '$(or $(ONLY),.)' -benchtime 1x -timeout 30m -v ./tests/windows

# SUITE=DIR is the Khronos loader's tests, cross-built in DIR-amd64 and DIR-386.
conformance-windows: windows
	$(if $(SUITE),,$(error give SUITE=DIR, where DIR-amd64 and DIR-386 are build folders of the Khronos loader's tests))
	CI=true SUITE='$(abspath $(SUITE))' $(GO) test -count=1 -tags conformance -run Khronos -v ./tests/windows
