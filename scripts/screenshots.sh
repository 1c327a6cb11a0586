#!/usr/bin/env bash
# Pictures every screen in both themes and languages into build/screenshots, and renews those in docs/images.
# FYNE_SCALE=2 gives double scale.
set -euo pipefail

if (($# > 0)); then
  echo "Usage: scripts/screenshots.sh" >&2
  exit 2
fi

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
prepare_window_build

export SCREENSHOTS=$PWD/build/screenshots
mkdir -p "$SCREENSHOTS" docs/images
go test -count=1 ./gui -run 'Every.*Screen'

for name in agents suggestions; do
  cp "$SCREENSHOTS/$name.en.light.png" "docs/images/$name.png"
  cp "$SCREENSHOTS/$name.de.light.png" "docs/images/$name.de.png"
done
