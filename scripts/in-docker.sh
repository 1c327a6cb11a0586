#!/bin/sh
# Builds and publishes the AppImage in ci/appimage.Dockerfile, on a computer that has only Docker and no bind mounts.
set -eu

cd "$(dirname "$0")/.."
image=edufeed-agent-appimage:${GITHUB_RUN_ID:-local}

case $#:${1-} in
[12]:build)
  docker build --pull --file ci/appimage.Dockerfile --tag "$image" --build-arg "TAG=${2-}" .
  container=$(docker create "$image")
  trap 'docker rm "$container" >/dev/null' EXIT
  mkdir -p build/dist
  docker cp "$container:/src/build/dist/." build/dist
  ;;
3:publish) docker run --rm --env RELEASE_TOKEN "$image" scripts/publish.sh "$2" "$3" ;;
1:clean) docker image rm --force "$image" ;;
*)
  echo "Usage: scripts/in-docker.sh build [TAG] | publish TAG REPOSITORY_URL | clean" >&2
  exit 2
  ;;
esac
