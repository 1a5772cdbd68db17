#!/bin/sh
# packaging/deb.sh DIRECTORY builds the Debian package there, and prints its path.
set -eu
umask 022

top=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${1:?name a directory for the package}"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# dpkg wants debian/ at the top and writes all around it, so it gets a copy.
mkdir "$work/source"
tar -C "$top" --exclude=./.git --exclude=./build --exclude='./build-*' -c . |
	tar -C "$work/source" --no-same-owner -x
mv "$work/source/packaging/debian" "$work/source"
(cd "$work/source" && dpkg-buildpackage --build=binary --no-sign) >"$work/log" 2>&1 ||
	{ cat "$work/log" >&2; exit 1; }
package=$(basename "$work"/botmux-launch_*.deb)
mv "$work/$package" "$1"
echo "$1/$package"
