# `make` needs only Go and a C compiler. Each file in mk/ adds one area's targets.

GO ?= go
BUILD ?= build
VERSION := $(shell sed -n 's/^const Version = "\(.*\)"/\1/p' internal/release/release.go)

# Two builds of one commit are identical.
GO_BUILD := $(GO) build -trimpath -buildvcs=false
LIBRARY := $(BUILD)/libOpenCL.so.1
LIBRARY_LINK_FLAGS := -Wl,-soname,libOpenCL.so.1 '-Wl,--version-script=$(CURDIR)/exports/zexports.map' \
	'-Wl,-T,$(CURDIR)/exports/defer.ld' -Wl,-z,relro,-z,now,-z,noexecstack,-z,text -Wl,--wrap=pthread_create,--wrap=dlopen,--wrap=dlsym,--wrap=dlclose -Wl,--as-needed -Wl,-O1
SOURCES := go.mod go.sum Makefile $(shell find cmd exports icd internal loader registry -type f ! -name '*_test.go' ! -path '*/testdata/*')

.PHONY: all generate clean
all: $(LIBRARY) $(BUILD)/libOpenCL.so

# For another architecture, set GOARCH, CC and BUILD. Go does not see the link
# scripts change, so the old file is removed.
$(LIBRARY): $(SOURCES) mk/link
	@rm -f $@
	CGO_ENABLED=1 CC="$(CC)" $(GO_BUILD) -buildmode=c-shared -o $@ \
		-ldflags "-w -buildid= -extld \"'$(CURDIR)/mk/link'\" -extldflags \"$(LIBRARY_LINK_FLAGS) $(LDFLAGS)\"" ./cmd/libopencl
	@rm -f $(basename $@).h

$(BUILD)/libOpenCL.so: $(LIBRARY)
	ln -sf libOpenCL.so.1 $@

generate:
	$(GO) run ./cmd/clgen

clean:
	rm -rf $(BUILD) dist

include $(sort $(wildcard mk/*.mk))
