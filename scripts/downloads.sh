# Shared by the scripts: the pinned downloads, and how each is checked and unpacked.
# shellcheck shell=sh

node_version=22.23.3
node_url=https://nodejs.org/dist/v$node_version/node-v$node_version-linux-x64.tar.xz
node_sha256=df450af89261115ef9f9e3830c3eeb2cc9213b63c720b1af623cb5dcbe2e02de

buzz_version=0.5.30
buzz_url=https://github.com/block/buzz/releases/download/desktop-v$buzz_version/Buzz_${buzz_version}_amd64.deb
buzz_sha256=1834e4db989637a800e481d48ea2d0a743d31d62bcb9d0361ca8d253828324d6

runtime_url=https://github.com/AppImage/type2-runtime/releases/download/20251108/runtime-x86_64
runtime_sha256=2fca8b443c92510f1483a883f60061ad09b46b978b2631c807cd873a47ec260d

fail() {
  echo "$(basename "$0"): $1" >&2
  exit 1
}

# make_work_dir PARENT sets $work to a new directory, which goes when the script ends.
make_work_dir() {
  mkdir -p "$1"
  work=$(mktemp -d "$1/.work.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  trap 'exit 1' INT TERM HUP
}

# obtain URL PINNED FILE SHA256 sets $obtained to the local FILE, or without one to a download.
# Only a local file may differ from the pinned hash, and only if SHA256 is its own.
obtain() {
  obtained=$3
  expected=$(printf %s "${4:-$2}" | tr -d '[:space:]' | tr A-F a-f)
  if [ -z "$obtained" ]; then
    [ -z "$4" ] || fail "a hash of your own needs a local file"
    [ "$(uname -m)" = x86_64 ] || fail "$1 is for x86_64; give a file for this computer and its SHA256"
    obtained=$work/${1##*/}
    echo "Downloading $1" >&2
    curl --fail --location --proto '=https' --retry 3 --no-progress-meter --output "$obtained" "$1" ||
      fail "could not download $1; you can give a local copy instead, see --help"
  fi
  [ -f "$obtained" ] || fail "$obtained is not a file"
  actual=$(sha256sum <"$obtained" | cut -d ' ' -f 1)
  [ "$actual" = "$expected" ] ||
    fail "wrong hash of ${3:-$1}: expected $expected, got $actual${3:+. To use another file on purpose, name its hash, see --help}"
}

# fetch_node DIR FILE SHA256 makes DIR a Node.js install.
fetch_node() {
  obtain "$node_url" "$node_sha256" "$2" "$3"
  mkdir -p "$1"
  tar --extract --force-local --file "$obtained" --directory "$1" --strip-components 1 --no-same-owner
  for program in node npm; do
    [ -x "$1/bin/$program" ] || fail "the archive has no bin/$program"
  done
}

# fetch_sidecars DIR FILE SHA256 puts Buzz's four programs into DIR.
fetch_sidecars() {
  command -v dpkg-deb >/dev/null || fail "dpkg-deb is needed; it is in the package dpkg"
  obtain "$buzz_url" "$buzz_sha256" "$2" "$3"
  dpkg-deb --extract "$obtained" "$work/deb"
  for program in buzz-acp buzz-agent buzz buzz-dev-mcp; do
    [ -f "$work/deb/usr/bin/$program" ] || fail "the package has no usr/bin/$program"
    install -D -m 755 "$work/deb/usr/bin/$program" "$1/$program"
  done
}

# fetch_runtime PATH FILE SHA256 copies the program that mounts an AppImage to PATH.
fetch_runtime() {
  obtain "$runtime_url" "$runtime_sha256" "$2" "$3"
  cat "$obtained" >"$1"
}

# fetch_into_build node|sidecars [FILE [SHA256]] replaces that directory of build/, unless anything fails.
fetch_into_build() {
  case $#:${2-} in
  *:-* | [!123]:*)
    echo "usage: $0 [FILE [SHA256]]" >&2
    echo "Without a file, downloads the pinned release. Any other file needs its SHA256." >&2
    exit 2
    ;;
  esac
  build=$(cd "$(dirname "$0")/.." && pwd)/build
  make_work_dir "$build"
  "fetch_$1" "$work/$1" "${2-}" "${3-}"
  rm -rf "${build:?}/$1"
  mv "$work/$1" "$build/$1"
  echo "$build/$1"
}
