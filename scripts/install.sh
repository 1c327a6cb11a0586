#!/usr/bin/env bash
# Builds the app and installs it, so that it no longer needs this clone.
set -euo pipefail

usage() {
  cat >&2 <<'END'
Usage: scripts/install.sh [--headless] [--prefix DIR]
  --headless     build without the window, for a server; needs only Go
  --prefix DIR   install DIR/bin/edufeed-agent (default: ~/.local)
END
  exit 2
}

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

headless=false prefix=$HOME/.local
split_options "$@"
set -- "${arguments[@]}"
while (($#)); do
  case $1:${2:+value} in
  --headless:*) headless=true ;;
  --prefix:value) prefix=$(given_path "$2") && shift ;;
  *) usage ;;
  esac
  shift
done
program=$prefix/bin/edufeed-agent

build() {
  local cgo=0 tags=nogui
  if ! $headless; then
    prepare_window_build || fail "on a server, use --headless"
    cgo=1 tags=
  fi
  echo "Building. The first time takes a few minutes." >&2
  CGO_ENABLED=$cgo go build -buildvcs=false -tags "$tags" -ldflags='-s -w' -o "$work/new" .
  chmod 755 "$work/new"
  "$work/new" version >/dev/null || fail "the new build does not start, so nothing was changed"
}

# Renaming leaves a running app its old file. The same build again keeps the previous one.
install_program() {
  if [[ -e $program ]] && ! cmp -s "$work/new" "$program"; then
    cp -p "$program" "$work/previous"
    mv -T "$work/previous" "$program.previous"
  fi
  mv -T "$work/new" "$program"
}

# What scripts/fetch-node.sh has put into the clone.
install_node() {
  local node=$prefix/lib/edufeed-agent/node
  [[ -d build/node ]] || return 0
  cp -a --no-preserve=ownership build/node "$work/node"
  mkdir -p "${node%/*}"
  rm -rf "$node"
  mv "$work/node" "$node"
}

install_unit() {
  local path=${program//%/%%} line
  while IFS= read -r line; do
    [[ $line != ExecStart=* ]] || line="ExecStart=\"$path\" run"
    printf '%s\n' "$line"
  done <packaging/edufeed-agent.service >"$work/unit"
  install -D -m 644 "$work/unit" "$prefix/share/systemd/user/edufeed-agent.service"
}

need_go
umask 022
if ! mkdir -p "$prefix/bin" || [[ ! -w $prefix/bin ]]; then
  fail "cannot write to $prefix/bin; choose another --prefix"
fi
make_work_dir "$prefix/bin"
build
install_program
install_node
install_unit
install -D -m 644 -t "$prefix/share/doc/edufeed-agent" THIRD-PARTY-NOTICES.txt docs/server.md

echo "Installed $("$program" version) as $program"
[[ ! -e $program.previous ]] || printf 'To go back to the previous build: mv %q %q\n' "$program.previous" "$program"
[[ :$PATH: == *:"$prefix"/bin:* ]] || printf "To run it by name: export PATH=%q:\$PATH\n" "$prefix/bin"
if $headless; then
  echo "To keep agents online as a service, see $prefix/share/doc/edufeed-agent/server.md"
else
  echo "Its first start adds it to the desktop's menu."
fi
[[ ! -e $program.previous ]] || echo "An app that is running changes to the new build when you restart it."
