#!/usr/bin/env bash
# Builds the app and starts it with the given arguments. Without a display it builds the binary that has no window.
set -euo pipefail

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

if [[ -n ${DISPLAY:-} ]]; then
  prepare_window_build
  binary=$PWD/build/edufeed-agent cgo=1 tags=
else
  need_go
  binary=$PWD/build/nogui/edufeed-agent cgo=0 tags=nogui
fi
[[ -x $binary ]] || echo "Building. The first time takes a few minutes." >&2
CGO_ENABLED=$cgo go build -buildvcs=false -tags "$tags" -o "$binary" .

# Where scripts/fetch-node.sh and scripts/fetch-sidecars.sh put things; the app itself looks beside its binary.
[[ ! -d build/node ]] || export EDUFEED_AGENT_NODE_DIR=${EDUFEED_AGENT_NODE_DIR:-$PWD/build/node}
[[ ! -d build/sidecars ]] || export EDUFEED_AGENT_SIDECAR_DIR=${EDUFEED_AGENT_SIDECAR_DIR:-$PWD/build/sidecars}

cd "$caller"
exec "$binary" "$@"
