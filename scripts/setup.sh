# Shared by the scripts: goes to the repository's root and installs what a machine lacks.
# shellcheck shell=bash

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 1

# What Fyne needs to build, by Debian's names.
window_packages=(gcc libc6-dev pkg-config libgl1-mesa-dev libx11-dev libxcursor-dev libxrandr-dev libxinerama-dev
  libxi-dev libxxf86vm-dev libxkbcommon-dev)

if ! command -v go >/dev/null; then
  echo "Go is missing. Install it from https://go.dev/dl/ and try again." >&2
  exit 1
fi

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

prepare_window_build() {
  if has_apt; then
    install_packages "${window_packages[@]}"
  elif ! command -v gcc >/dev/null || ! pkg-config --exists gl x11 xcursor xrandr xinerama xi xxf86vm 2>/dev/null; then
    echo "The window needs a C compiler and the OpenGL and X11 headers. Install them, then try again." >&2
    echo "Debian calls them: ${window_packages[*]}" >&2
    return 1
  fi
}
