#!/usr/bin/env bash
# Attaches the AppImage and its checksum to the Forgejo release of a tag, and replaces those of an earlier run.
set -euo pipefail

usage() {
  cat >&2 <<'END'
Usage: scripts/publish.sh TAG REPOSITORY_URL [DIR]   publish from DIR (default: build/dist), with RELEASE_TOKEN
       scripts/publish.sh --check TAG                only check that the tag matches the version
END
  exit 2
}

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

check_tag() { [[ $1 == "v$(app_version)" ]] || fail "the tag $1 does not match version $(app_version) in FyneApp.toml"; }

case $#:${1-} in
2:--check)
  check_tag "$2"
  exit
  ;;
[23]:[!-]*) check_tag "$1" ;;
*) usage ;;
esac
tag=$1 repository=${2%/} dir=$(given_path "${3:-$PWD/build/dist}")
repository=${repository%.git}
token=$(tr -d '[:space:]' <<<"${RELEASE_TOKEN-}")
image=$(appimage_name)
files=("$image" "$image.sha256")

[[ -n $token ]] || fail "RELEASE_TOKEN is not set"
[[ $repository =~ ^(https://[^/]+(/.+)?|http://(127\.0\.0\.1|localhost)(:[0-9]+)?)/([^/]+/[^/]+)$ ]] ||
  fail "the repository's address should look like https://HOST/OWNER/NAME"
api=${BASH_REMATCH[1]}/api/v1/repos/${BASH_REMATCH[5]}
(cd "$dir" && sha256sum --check --quiet "$image.sha256") || fail "$dir has no $image that matches its checksum"
need_programs curl:curl jq:jq
make_work_dir "${TMPDIR:-/tmp}"

# request METHOD PATH [CURL_OPTION]... sets $status and leaves the body in $work/body. The token stays off the command line.
request() {
  status=$(curl --silent --show-error --connect-timeout 30 --max-time 1800 --request "$1" --header @- --output "$work/body" \
    --write-out '%{http_code}' "${@:3}" "$api$2" <<<"Authorization: token $token") || fail "could not reach $api"
}

must() {
  request "$@"
  [[ $status == 2?? ]] || fail "$1 $api$2 gave HTTP $status: $(head -c 500 "$work/body")"
}

send_json() { must "$1" "$2" --header 'Content-Type: application/json' --data "$3"; }

delete_assets_named() {
  local id
  must GET "$assets"
  for id in $(jq --arg name "$1" '.[] | select(.name == $name).id' "$work/body"); do
    must DELETE "$assets/$id"
  done
}

# A release would make a tag that is missing, on whatever commit is newest.
must GET "/tags/$tag"
request GET "/releases/tags/$tag"
if [[ $status == 404 ]]; then
  send_json POST /releases "$(jq -n --arg tag "$tag" '{tag_name: $tag, name: "Edufeed Agent \($tag[1:])"}')"
else
  must GET "/releases/tags/$tag"
fi
assets=/releases/$(jq -e .id "$work/body")/assets

# Both files arrive under another name first, so that a failed upload leaves the published ones as they are.
declare -A uploaded
cd "$dir"
for file in "${files[@]}"; do
  delete_assets_named "new-$file"
  must POST "$assets?name=new-$file" --form "attachment=@$file"
  uploaded[$file]=$(jq -e .id "$work/body")
done
for file in "${files[@]}"; do
  delete_assets_named "$file"
  send_json PATCH "$assets/${uploaded[$file]}" "$(jq -n --arg name "$file" '{name: $name}')"
done

# Teachers download without an account.
for file in "${files[@]}"; do
  url=$repository/releases/download/$tag/$file
  curl --silent --show-error --fail --location --max-time 1800 "$url" | cmp -s - "$file" || fail "$url does not give the uploaded file"
  echo "$url"
done
