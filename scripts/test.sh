#!/usr/bin/env bash
# Lints, vets and tests everything. --interop adds the tests that need npm packages or other programs.
set -euo pipefail

case "$*" in
"") tags= ;;
--interop) tags=interop ;;
*)
  echo "Usage: scripts/test.sh [--interop]" >&2
  exit 2
  ;;
esac

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

linter_version=2.15.0
interop_packages=(gnome-keyring chromium xvfb xauth xdotool openbox wmctrl imagemagick zbar-tools
  libgl1-mesa-dri iproute2 xclip dbus fonts-dejavu-core xdg-utils tesseract-ocr desktop-file-utils)

step() { echo "== $*" >&2; }

is_linter() { [[ $("$1" version --short 2>/dev/null) == "$linter_version" ]]; }

prepare_window_build
if [[ -n $tags ]] && has_apt; then
  command -v npm >/dev/null || interop_packages+=(nodejs npm)
  install_packages "${interop_packages[@]}"
elif [[ -n $tags ]]; then
  echo "The interop tests need npm and what Debian calls: ${interop_packages[*]}" >&2
fi

linter=golangci-lint
is_linter "$linter" || linter=$PWD/build/tools/golangci-lint
if ! is_linter "$linter"; then
  step "Installing golangci-lint $linter_version in build/tools"
  GOBIN=$PWD/build/tools go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$linter_version"
fi

export CGO_ENABLED=1
step "Lint"
"$linter" run --allow-serial-runners
step "Vet"
go vet -tags interop,bench ./...
step "Build without the window"
CGO_ENABLED=0 go build -buildvcs=false -tags nogui -o build/nogui/edufeed-agent .
build/nogui/edufeed-agent version
step "Test"
go test -race -count=1 -timeout 30m -tags "$tags" ./...
