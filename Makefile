# `make` needs only Go and a C compiler. Each file in mk/ adds one area's targets.

GO ?= go
BUILD ?= build
VERSION := $(shell sed -n 's/^const Version = "\(.*\)"/\1/p' internal/release/release.go)

# Two builds of one commit are identical.
GO_BUILD := $(GO) build -trimpath -buildvcs=false
LIBRARY := $(BUILD)/libOpenCL.so.1
# -Bsymbolic-functions undoes Go's -Bsymbolic, under which dlsym would not show us a program's own stubs.
LIBRARY_LINK_FLAGS := -Wl,-Bsymbolic-functions -Wl,-soname,libOpenCL.so.1 '-Wl,--version-script=$(CURDIR)/exports/zexports.map' \
	-Wl,-z,relro,-z,now,-z,noexecstack,-z,text -Wl,--as-needed -Wl,-O1
# Builds a library that runs without Go's scheduler. It is a program for this machine, whatever the target is.
GUEST := GOOS= GOARCH= CGO_ENABLED=0 $(GO) run ./exports/guest $(if $(filter-out 0,$(UNTESTED_GO)),-untested)
SOURCES := go.mod go.sum Makefile $(shell find cmd exports icd internal loader registry -type f ! -name '*_test.go' ! -path '*/testdata/*')

.PHONY: all generate clean
all: $(LIBRARY) $(BUILD)/libOpenCL.so

# For another architecture, set GOARCH, CC and BUILD.
$(LIBRARY): $(SOURCES)
	$(GUEST) $(if $(GOARCH),-arch $(GOARCH)) -cc "$(CC)" -ldflags "$(LIBRARY_LINK_FLAGS) $(LDFLAGS)" -o $@ ./cmd/libopencl

$(BUILD)/libOpenCL.so: $(LIBRARY)
	ln -sf libOpenCL.so.1 $@

generate:
	$(GO) run ./cmd/clgen

clean:
	rm -rf $(BUILD) dist

include $(sort $(wildcard mk/*.mk))
