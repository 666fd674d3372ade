PREFIX ?= /usr/local
LIBDIR ?= lib
PERF_LINK ?= no

.PHONY: install uninstall package manuals

install: all
	@DESTDIR='$(DESTDIR)' packaging/install-files $(BUILD) '$(PREFIX)' '$(LIBDIR)'
	@[ '$(PERF_LINK)' = no ] || packaging/perf-link '$(PERF_LINK)' '$(DESTDIR)$(PREFIX)/bin'

uninstall:
	@DESTDIR='$(DESTDIR)' packaging/uninstall-files '$(PREFIX)' '$(LIBDIR)'

package: all
	@tools/install-packages package
	@packaging/build-deb $(BUILD)
	@packaging/build-tarball $(BUILD)

test test-slow: manuals

manuals: test-programs
	@ninja -C $(BUILD) manuals
