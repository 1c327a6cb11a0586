#!/bin/sh
# Stands in for the AppImage runtime, whose release no package registry has. It unpacks where the real one mounts.
# The test pads it to 4096 bytes.
set -eu
APPIMAGE=$(readlink -f "$0")
if [ "${1-}" = --appimage-extract ]; then
  exec unsquashfs -q -n -o 4096 "$APPIMAGE"
fi
APPDIR=$HOME/.mount_test
[ -d "$APPDIR" ] || unsquashfs -q -n -o 4096 -d "$APPDIR" "$APPIMAGE"
export APPIMAGE APPDIR
# The real mount lasts while this descriptor is open somewhere.
exec "$APPDIR/AppRun" "$@" 3<"$APPDIR"
