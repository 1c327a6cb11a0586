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

interop_packages=(gnome-keyring chromium xvfb xauth xdotool openbox wmctrl imagemagick zbar-tools
  libgl1-mesa-dri iproute2 xclip dbus fonts-dejavu-core xdg-utils tesseract-ocr desktop-file-utils
  appstream squashfs-tools xz-utils jq curl shellcheck systemd pulseaudio pulseaudio-utils)

step() { echo "== $*" >&2; }

prepare_window_build
if [[ -n $tags ]] && has_apt; then
  command -v npm >/dev/null || interop_packages+=(nodejs npm)
  install_packages "${interop_packages[@]}"
elif [[ -n $tags ]]; then
  echo "The interop tests need npm and what Debian calls: ${interop_packages[*]}" >&2
fi

go_tool github.com/golangci/golangci-lint/v2/cmd/golangci-lint v2.15.0

export CGO_ENABLED=1
step "Lint"
build/tools/golangci-lint run --allow-serial-runners
[[ -z $tags ]] || shellcheck --external-sources scripts/*.sh
step "Vet"
go vet -tags interop,bench ./...
step "Build without the window, for this computer and for arm64"
CGO_ENABLED=0 go build -buildvcs=false -tags nogui -o build/nogui/edufeed-agent .
build/nogui/edufeed-agent version
CGO_ENABLED=0 GOARCH=arm64 go build -buildvcs=false -tags nogui -o build/nogui-arm64/edufeed-agent .
step "Test"
go test -race -count=1 -timeout 60m -tags "$tags" ./...
