#!/bin/sh
# Puts Node.js into build/node, from the pinned release or from a local copy of its archive.
set -eu

# shellcheck source=scripts/downloads.sh
. "$(dirname "$0")/downloads.sh"
fetch_into_build node "$@"
