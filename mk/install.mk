.PHONY: tree install uninstall

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
# packaging/install.sh reads these from its environment, so no name needs quoting.
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export LIBDIR := $(LIBDIR)

# What gets installed, laid out as a prefix. Plain `make` builds it, so that `sudo make install` needs no Go.
TREE := $(BUILD)/tree
all tree: $(TREE)/install.sh

$(TREE)/install.sh: $(LIBRARY) $(BUILD)/clmux $(BUILD)/man/clmux.1 $(BUILD)/completions/clmux.bash \
		$(wildcard README.md docs/*.md packaging/*.* packaging/cmake/*) packaging/tree packaging/notices
	GO='$(GO)' packaging/tree $(BUILD) $(TREE)

install: tree
	@$(TREE)/install.sh

uninstall:
	@packaging/install.sh --uninstall

TEST_PACKAGES += git cmake g++ pkgconf opencl-clhpp-headers
