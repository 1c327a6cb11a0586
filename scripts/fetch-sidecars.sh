#!/bin/sh
# Puts Buzz's four programs into build/sidecars, from the pinned release or from a local copy of its .deb.
set -eu

# shellcheck source=scripts/downloads.sh
. "$(dirname "$0")/downloads.sh"
fetch_into_build sidecars "$@"
