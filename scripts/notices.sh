#!/usr/bin/env bash
# Collects the licences of everything that is compiled into the app, by default into THIRD-PARTY-NOTICES.txt.
set -euo pipefail
export LC_ALL=C

if (($# > 1)) || [[ ${1-} == -* ]]; then
  echo "Usage: scripts/notices.sh [FILE]" >&2
  exit 2
fi

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
need_go
target=$(given_path "${1:-$PWD/THIRD-PARTY-NOTICES.txt}")

modules=$(CGO_ENABLED=1 GOOS=linux GOARCH=amd64 go list -deps \
  -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' . | sort -u)

# A text that several modules share stands once. Subdirectories hold the licences of fonts and of C code.
declare -A users file_of
hashes=()
add() {
  local hash
  hash=$(tr -d '[:space:]' <"$2" | sha256sum)
  [[ -v file_of[$hash] ]] || hashes+=("$hash") file_of[$hash]=$2
  users[$hash]+=$1$'\n'
}
while read -r module dir; do
  files=$(find "$dir" \( -name testdata -o -name 'example*' -o -name cmd -o -name '.?*' \) -prune -o -type f \
    \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -name PATENTS \) ! -name '*.go' -printf '%P\n' | sort)
  [[ -n $files ]] || fail "$module has no licence file"
  while read -r file; do add "$module: $file" "$dir/$file"; done <<<"$files"
done <<<"$modules"

rule=$(printf '=%.0s' {1..100})
{
  echo "Edufeed Agent contains the following software. scripts/notices.sh generates this file."
  echo "Go's standard library is under the same licence as golang.org/x/sys."
  for hash in "${hashes[@]}"; do
    printf '\n%s\n%s%s\n\n' "$rule" "${users[$hash]}" "$rule"
    tr -d '\r' <"${file_of[$hash]}"
  done
} >"$target"
