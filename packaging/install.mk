PREFIX ?= /usr/local
LIBDIR ?= lib

.PHONY: install uninstall package manuals

install: all
	@DESTDIR='$(DESTDIR)' packaging/install-files $(BUILD) '$(PREFIX)' '$(LIBDIR)'

uninstall:
	@DESTDIR='$(DESTDIR)' packaging/uninstall-files '$(PREFIX)' '$(LIBDIR)'

package: all
	@tools/install-packages package
	@packaging/build-deb $(BUILD)
	@packaging/build-tarball $(BUILD)

test test-slow: manuals

manuals: test-programs
	@ninja -C $(BUILD) manuals
