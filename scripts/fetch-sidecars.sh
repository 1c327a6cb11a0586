#!/bin/sh
# Puts Buzz's four programs into build/sidecars, from the pinned release or from a local copy of its .deb.
set -eu

version=0.5.30
pinned=1834e4db989637a800e481d48ea2d0a743d31d62bcb9d0361ca8d253828324d6
url=https://github.com/block/buzz/releases/download/desktop-v$version/Buzz_${version}_amd64.deb
programs="buzz-acp buzz-agent buzz buzz-dev-mcp"

fail() {
	echo "fetch-sidecars: $1" >&2
	exit 1
}

case $#:${1-} in
[12]:-* | [!012]:*)
	echo "usage: $0 [FILE.deb [SHA256]]" >&2
	echo "Without a file, downloads Buzz $version. A file of another version needs its SHA256." >&2
	exit 2
	;;
esac
expected=$(printf %s "${2:-$pinned}" | tr -d '[:space:]' | tr A-F a-f)
command -v dpkg-deb >/dev/null || fail "dpkg-deb is needed; it is in the package dpkg"

build=$(cd "$(dirname "$0")/.." && pwd)/build
mkdir -p "$build"
work=$(mktemp -d "$build/.sidecars.XXXXXX")
trap 'rm -rf "$work"' EXIT
trap 'exit 1' INT TERM

deb=${1:-$work/buzz.deb}
if [ -z "${1-}" ]; then
	[ "$(uname -m)" = x86_64 ] || fail "Buzz is released for x86_64 only"
	curl --fail --location --proto '=https' --output "$deb" "$url" || fail "could not download $url"
fi
[ -f "$deb" ] || fail "$deb is not a file"

actual=$(sha256sum <"$deb" | cut -d ' ' -f 1)
[ "$actual" = "$expected" ] || fail "wrong hash: expected $expected, got $actual"

dpkg-deb --extract "$deb" "$work/deb"
mkdir "$work/sidecars"
for program in $programs; do
	[ -f "$work/deb/usr/bin/$program" ] || fail "the package has no usr/bin/$program"
	install -m 755 "$work/deb/usr/bin/$program" "$work/sidecars/"
done
rm -rf "$build/sidecars"
mv "$work/sidecars" "$build/sidecars"
echo "$build/sidecars"
