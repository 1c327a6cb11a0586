# Shared by the scripts: goes to the repository's root and installs what a machine lacks.
# shellcheck shell=bash

caller=$PWD
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 1
# shellcheck source=scripts/downloads.sh
source scripts/downloads.sh

# What Fyne needs to build, by Debian's names.
window_packages=(gcc libc6-dev pkg-config libgl1-mesa-dev libx11-dev libxcursor-dev libxrandr-dev libxinerama-dev
  libxi-dev libxxf86vm-dev libxkbcommon-dev)

need_go() { command -v go >/dev/null || fail "Go is missing. Install it from https://go.dev/dl/ and try again."; }

app_version() { sed -n 's/^ *Version *= *"\(.*\)".*/\1/p' FyneApp.toml; }

appimage_name() { echo "edufeed-agent_$(app_version)_amd64.AppImage"; }

# given_path PATH makes a path from the command line absolute. The shell leaves the ~ of --option=~/dir alone.
given_path() { (cd "$caller" && realpath --canonicalize-missing --no-symlinks -- "${1/#\~\//$HOME/}"); }

# split_options ARG... sets the array $arguments, with --option=value as two words.
split_options() {
  local word
  arguments=()
  for word in "$@"; do
    if [[ $word == --*=* ]]; then arguments+=("${word%%=*}" "${word#*=}"); else arguments+=("$word"); fi
  done
}

has_apt() { command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; }

# install_packages NAME... installs those that are missing on Debian or Ubuntu, and says so first.
install_packages() {
  local name missing=() as_root=()
  for name in "$@"; do
    dpkg-query -W -f '${db:Status-Status}\n' "$name" 2>/dev/null | grep -x installed >/dev/null || missing+=("$name")
  done
  ((${#missing[@]})) || return 0
  echo "Installing with apt-get: ${missing[*]}" >&2
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "That needs root, and sudo is missing. Have these packages installed, then try again." >&2
      return 1
    fi
    as_root=(sudo)
  fi
  # One broken package source should not stop the install. stdin is left for the app.
  "${as_root[@]}" apt-get update -qq </dev/null >&2 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" </dev/null >&2
}

# need_programs PROGRAM:PACKAGE... installs the Debian package of each program that is missing.
need_programs() {
  local pair packages=()
  for pair in "$@"; do
    command -v "${pair%:*}" >/dev/null || packages+=("${pair#*:}")
  done
  ((${#packages[@]})) || return 0
  has_apt || fail "install what Debian calls ${packages[*]}, then try again"
  install_packages "${packages[@]}"
}

# go_tool PACKAGE VERSION installs a program into build/tools, unless that version is there.
go_tool() {
  if ! go version -m "build/tools/${1##*/}" 2>/dev/null | grep -P "^\tmod\t\S+\t\Q$2\E\t" >/dev/null; then
    echo "Installing ${1##*/} $2 in build/tools" >&2
    GOBIN=$PWD/build/tools go install "$1@$2"
  fi
}

prepare_window_build() {
  need_go
  if has_apt; then
    install_packages "${window_packages[@]}"
  elif ! command -v gcc >/dev/null || ! pkg-config --exists gl x11 xcursor xrandr xinerama xi xxf86vm 2>/dev/null; then
    echo "The window needs a C compiler and the OpenGL and X11 headers. Install them, then try again." >&2
    echo "Debian calls them: ${window_packages[*]}" >&2
    return 1
  fi
}
