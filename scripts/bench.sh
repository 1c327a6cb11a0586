#!/usr/bin/env bash
# Measures the app against its speed targets and prints a Markdown table. An argument picks tests by name, such as "Idle".
set -euo pipefail

if (($# > 1)) || [[ ${1-} == -* ]]; then
  echo "Usage: scripts/bench.sh [PATTERN]" >&2
  exit 2
fi

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
prepare_window_build

mapfile -t packages < <(grep -rl --include='*_test.go' '^func TestBench' . | xargs -n 1 dirname | sort -u)
mkdir -p build

echo "$(grep -m 1 'model name' /proc/cpuinfo | sed 's/.*: //'), $(nproc) cores, $(go env GOVERSION), load $(cut -d ' ' -f 1 /proc/loadavg) at the start"
echo
echo "| What | Measured | Baseline | Ratio | Target | Met |"
echo "|---|---|---|---|---|---|"
# One package at a time, so that nothing is compiled during a measurement.
for package in "${packages[@]}"; do
  if ! go test -tags bench -count=1 -timeout 60m -v -run "^TestBench.*(${1-})" "$package" 2>&1 |
    tee build/bench.log | sed -un '/^| /p; /^--- SKIP/w /dev/stderr'; then
    cat build/bench.log >&2
    exit 1
  fi
done
