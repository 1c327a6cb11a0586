#!/usr/bin/env bash
# Builds the AppImage and its checksum file, and prints the AppImage's path.
set -euo pipefail

usage() {
  cat >&2 <<'END'
Usage: scripts/package.sh [OPTION]...
  --slim           leave out Buzz's programs
  --output DIR     where the result goes (default: build/dist)
  --binary FILE    pack this build of the app instead of making one
  --node FILE      a local copy of Node.js's archive, instead of the download
  --buzz FILE      the same for Buzz's .deb
  --runtime FILE   the same for the AppImage runtime
  --node-sha256 HASH, --buzz-sha256 HASH, --runtime-sha256 HASH
                   the hash of a local file that is not the pinned release
END
  exit 2
}

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

id=org.edufeed.Agent
slim=false
declare -A given=([output]=$PWD/build/dist)
split_options "$@"
set -- "${arguments[@]}"
while (($#)); do
  case $1:${2:+value} in
  --slim:*) slim=true ;;
  --output:value | --binary:value | --node:value | --buzz:value | --runtime:value) given[${1#--}]=$(given_path "$2") && shift ;;
  --node-sha256:value | --buzz-sha256:value | --runtime-sha256:value) given[${1#--}]=$2 && shift ;;
  *) usage ;;
  esac
  shift
done

# What npm and the adapters do not use goes: headers, manuals, corepack and the debugging symbols.
add_node() {
  local node=$root/usr/lib/edufeed-agent/node
  fetch_node "$work/node" "${given[node]-}" "${given[node-sha256]-}"
  mkdir -p "$node/bin" "$node/lib/node_modules"
  mv "$work/node/bin/"{node,npm} "$node/bin/"
  mv "$work/node/lib/node_modules/npm" "$node/lib/node_modules/"
  rm -rf "$node/lib/node_modules/npm/"{docs,man}
  strip "$node/bin/node"
  install -D -m 644 "$work/node/LICENSE" "$licences/node.txt"
}

add_sidecars() {
  fetch_sidecars "$root/usr/bin" "${given[buzz]-}" "${given[buzz-sha256]-}"
  install -D -m 644 -t "$licences" packaging/licences/buzz.txt
}

# fyne writes to the directory that it packages, and wants Go code there, so it gets a copy.
add_app() {
  local stage=$work/stage
  mkdir "$stage"
  cp FyneApp.toml Icon.png main.go "$stage/"
  if [[ -n ${given[binary]-} ]]; then
    install -m 755 "${given[binary]}" "$stage/edufeed-agent"
  else
    prepare_window_build
    echo "Building. The first time takes a few minutes." >&2
    CGO_ENABLED=1 go build -trimpath -buildvcs=false -tags release -ldflags='-s -w' -o "$stage/edufeed-agent" .
  fi
  [[ $("$stage/edufeed-agent" version) == "edufeed-agent $(app_version)" ]] || fail "the binary is not version $(app_version)"
  go_tool fyne.io/tools/cmd/fyne v1.7.4
  # The archive is unpacked at once, so it is hardly compressed.
  XZ_OPT=-0 env --chdir="$stage" "$PWD/build/tools/fyne" package --target linux --release --executable "$stage/edufeed-agent" >&2
  # fyne chooses between usr and usr/local by what this computer has.
  tar --extract --force-local --file "$stage"/*.tar.xz --directory "$root" --no-same-owner --exclude Makefile \
    --strip-components 1 --transform 's|/usr/local|/usr|'
  scripts/notices.sh "$licences/go-modules.txt"
}

add_desktop_files() {
  local share=$root/usr/share
  desktop-file-edit "$share/applications/$id.desktop" --add-mime-type=x-scheme-handler/edufeed-agent \
    --set-key=X-AppImage-Version --set-value="$(app_version)"
  install -D -m 644 Icon.png "$share/icons/hicolor/512x512/apps/$id.png"
  install -D -m 644 gui/look/icon.svg "$share/icons/hicolor/scalable/apps/$id.svg"
  mkdir "$share/metainfo"
  sed "s/@VERSION@/$(app_version)/; s/@DATE@/$(date --utc --date="@$SOURCE_DATE_EPOCH" +%F)/" \
    "packaging/$id.metainfo.xml" >"$share/metainfo/$id.metainfo.xml"
  # AppRun is the app itself, so that nothing changes the environment that its children get.
  ln -s usr/bin/edufeed-agent "$root/AppRun"
  ln -s "usr/share/applications/$id.desktop" "usr/share/pixmaps/$id.png" "$root/"
  ln -s "$id.png" "$root/.DirIcon"
}

need_go
[[ $(uname -m) == x86_64 ]] || fail "the AppImage is built on x86_64 only; see scripts/install.sh"
need_programs mksquashfs:squashfs-tools desktop-file-edit:desktop-file-utils strip:binutils xz:xz-utils curl:curl
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
export SOURCE_DATE_EPOCH
make_work_dir "${given[output]}"
name=$(appimage_name) root=$work/AppDir
licences=$root/usr/share/doc/edufeed-agent/licences

# The downloads come first, so that a wrong hash shows before the long build.
fetch_runtime "$work/$name" "${given[runtime]-}" "${given[runtime-sha256]-}"
install -D -m 644 -t "$licences" packaging/licences/appimage-runtime.txt
add_node
$slim || add_sidecars
add_app
add_desktop_files

chmod -R u=rwX,go=rX "$root"
mksquashfs "$root" "$work/squashfs" -comp zstd -all-root -no-xattrs -no-progress -quiet >&2
cat "$work/squashfs" >>"$work/$name"
chmod 755 "$work/$name"
(cd "$work" && sha256sum "$name" >"$name.sha256")
mv "$work/$name" "$work/$name.sha256" "${given[output]}/"
echo "${given[output]}/$name"
