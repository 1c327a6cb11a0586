#!/usr/bin/env bash
# Unpacks an AppImage in a temporary directory and tries it with an empty home and a minimal PATH.
set -euo pipefail

if (($# > 1)) || [[ ${1-} == -* ]]; then
  echo "Usage: scripts/smoke.sh [APPIMAGE]" >&2
  exit 2
fi

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
image=$(given_path "${1:-$PWD/build/dist/$(appimage_name)}")
[[ -f $image && -x $image ]] || fail "$image is not a program; scripts/package.sh builds it"
need_programs desktop-file-validate:desktop-file-utils appstreamcli:appstream Xvfb:xvfb xdotool:xdotool
! has_apt || install_packages libgl1 libgl1-mesa-dri

make_work_dir "${TMPDIR:-/tmp}"
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$work"' EXIT
cd "$work"
mkdir home tmp bin
root=$work/squashfs-root id=org.edufeed.Agent
bare=(env -i "HOME=$work/home" "TMPDIR=$work/tmp" "PATH=$work/bin" LANG=C.UTF-8 DBUS_SESSION_BUS_ADDRESS=unix:path=/nonexistent)

echo "== Unpack"
"$image" --appimage-extract >/dev/null
libraries=$(find "$root" -name '*.so' -o -name '*.so.*')
[[ -z $libraries ]] || fail "libraries are bundled, which would clash with the computer's graphics drivers: $libraries"
for file in .DirIcon "$id.png" usr/share/doc/edufeed-agent/licences/{go-modules,node,appimage-runtime}.txt; do
  [[ -s $root/$file ]] || fail "$file is missing"
done

echo "== Desktop and AppStream files"
desktop-file-validate "$root/$id.desktop"
for line in 'Exec=edufeed-agent %u' 'MimeType=x-scheme-handler/edufeed-agent;'; do
  grep -qxF "$line" "$root/$id.desktop" || fail "the desktop file lacks $line"
done
appstreamcli validate --no-net "$root/usr/share/metainfo/$id.metainfo.xml"

echo "== An answer in the demo"
version=$("${bare[@]}" "$root/AppRun" version 2>&1)
[[ $version =~ ^edufeed-agent\ [0-9.]+$ ]] || fail "the app prints more or less than its version: $version"
answer=$(echo "Why are leaves green?" | timeout 120 "${bare[@]}" "$root/AppRun" demo --headless)
[[ -n $answer ]] || fail "the demo gave no answer"
echo "$answer"

echo "== Node.js and npm"
"${bare[@]}" "PATH=$root/usr/lib/edufeed-agent/node/bin" npm --version
runtimes=$("${bare[@]}" "$root/AppRun" runtime list)
[[ $runtimes != *Node.js* ]] || fail "the app does not find its Node.js: $runtimes"

echo "== The window"
mkfifo display
Xvfb -displayfd 3 -screen 0 1280x900x24 -nolisten tcp -noreset 3>display 2>xvfb.log &
read -r number <display || fail "Xvfb did not start: $(<xvfb.log)"
"${bare[@]}" "DISPLAY=:$number" "$root/AppRun" demo &
app=$!
until DISPLAY=:$number xdotool search --onlyvisible --name '^Edufeed Agent' >/dev/null; do
  kill -0 $app 2>/dev/null || fail "the app ended without a window"
  ((SECONDS < 300)) || fail "the window did not open"
  sleep 0.2
done
kill $app
wait $app || fail "the window did not close in good order"
echo "The package works."
