# shellcheck shell=bash
# What build-deb and build-tarball share. It sets up `build`, `out`, `work` and `version`.
set -euo pipefail
umask 022
export LC_ALL=C
build=$(realpath "$1")
cd "$(dirname "$0")/.."

command -v dpkg-query >/dev/null || {
	echo "Packages are made on Debian or Ubuntu, whose records give the libraries' notices." >&2
	exit 1
}
out=$build/packages
mkdir -p "$out"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# shellcheck disable=SC2034
version=$(sed -n 's/^Version: //p' "$build/packaging/perfline.pc")
: "${SOURCE_DATE_EPOCH:=$(git log -1 --format=%ct 2>/dev/null || date +%s)}"
export SOURCE_DATE_EPOCH

# The package that holds a file. dpkg may know it by its path from before /usr was merged.
package_of() {
	local path
	path=$(realpath "$1")
	{ dpkg-query -S "$path" 2>/dev/null || dpkg-query -S "${path#/usr}"; } | sed 's/: .*//'
}

# Their code is inside ours, even where the other libraries are shared.
embedded_packages() {
	package_of "$(${CC:-cc} -print-file-name=libiberty.a)"
	package_of "$(pkg-config --variable=includedir libxxhash)/xxhash.h"
}

notice_of() {
	local notice=/usr/share/doc/${1%:*}/copyright
	[ -f "$notice" ] || {
		echo "$notice is missing, and must go into the package. Reinstall $1 with its docs." >&2
		return 1
	}
	cat "$notice"
}
