### Installing and packaging
.PHONY: tree install uninstall

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
# packaging/install.sh reads these from its environment, so no name needs quoting.
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export LIBDIR := $(LIBDIR)

## tree: Lay out the files to install in build/tree
# Plain `make` builds it, so that `sudo make install` needs no Go.
TREE := $(BUILD)/tree
all tree: $(TREE)/install.sh

$(TREE)/install.sh: $(LIBRARY) $(ARCHIVE) $(TOOL) $(BUILD)/man/clmux.1 $(BUILD)/completions/clmux.bash \
		$(wildcard README.md CHANGELOG.md CONTRIBUTING.md SECURITY.md docs/*.md docs/*.png packaging/*.* packaging/cmake/* packaging/pkgconfig/*.pc) packaging/tree packaging/notices
	GO='$(GO)' packaging/tree $(BUILD) $(TREE)

## install: Install under PREFIX, with LIBDIR and DESTDIR
install: tree
	@$(TREE)/install.sh

## uninstall: Remove what install put there
uninstall:
	@packaging/install.sh --uninstall
