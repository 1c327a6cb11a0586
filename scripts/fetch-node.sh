#!/bin/sh
# Puts Node.js into build/node, from the pinned release or from a local copy of its archive.
set -eu

version=22.23.3
pinned=df450af89261115ef9f9e3830c3eeb2cc9213b63c720b1af623cb5dcbe2e02de
url=https://nodejs.org/dist/v$version/node-v$version-linux-x64.tar.xz

fail() {
	echo "fetch-node: $1" >&2
	exit 1
}

case $#:${1-} in
[12]:-* | [!012]:*)
	echo "usage: $0 [ARCHIVE [SHA256]]" >&2
	echo "Without an archive, downloads Node.js $version. An archive of another version needs its SHA256." >&2
	exit 2
	;;
esac
expected=$(printf %s "${2:-$pinned}" | tr -d '[:space:]' | tr A-F a-f)

build=$(cd "$(dirname "$0")/.." && pwd)/build
mkdir -p "$build"
work=$(mktemp -d "$build/.node.XXXXXX")
trap 'rm -rf "$work"' EXIT
trap 'exit 1' INT TERM

archive=${1:-$work/node.tar.xz}
if [ -z "${1-}" ]; then
	[ "$(uname -m)" = x86_64 ] || fail "the pinned release is for x86_64; give an archive for this computer and its SHA256"
	curl --fail --location --proto '=https' --output "$archive" "$url" || fail "could not download $url"
fi
[ -f "$archive" ] || fail "$archive is not a file"

actual=$(sha256sum <"$archive" | cut -d ' ' -f 1)
[ "$actual" = "$expected" ] || fail "wrong hash: expected $expected, got $actual"

mkdir "$work/node"
tar --extract --force-local --file "$archive" --directory "$work/node" --strip-components 1 --no-same-owner
[ -x "$work/node/bin/node" ] && [ -x "$work/node/bin/npm" ] || fail "the archive has no bin/node and bin/npm"
rm -rf "$build/node"
mv "$work/node" "$build/node"
echo "$build/node"
