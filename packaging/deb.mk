# SPDX-License-Identifier: MIT
#
#   make deb [MAINTAINER='Name <address>']     build/coretally_VERSION_ARCH.deb; needs no root

DEB_ROOT = $(abspath $(O))/deb/root

.PHONY: deb

deb:
	$(if $(filter $(HOST_ARCH),$(ARCH)),,$(error the package's dependencies come from this \
		machine's libraries: run make deb on $(ARCH)))
	@command -v dpkg-shlibdeps >/dev/null || { echo "make deb needs dpkg-dev" >&2; exit 1; }
	$(Q)rm -rf "$(DEB_ROOT)"
	+$(Q)umask 022 && $(SUBMAKE) install O=$(O)/deb DESTDIR="$(DEB_ROOT)" PREFIX=/usr \
		LIBDIR="/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)" \
		CFLAGS='-O2 -D_FORTIFY_SOURCE=2 -ffile-prefix-map=$(CURDIR)=.'
	$(Q)packaging/debian/build "$(DEB_ROOT)" $(VERSION) "$(abspath $(O))"
