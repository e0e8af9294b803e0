#!/usr/bin/env bash
# Handles images in the same way with docker, podman or buildah. CONTAINER_TOOL picks one, else the first that works.
#
#   image.sh build IMAGE PLATFORMS ARGUMENTS...   builds IMAGE-ARCH for each platform, and tags the first as IMAGE too
#   image.sh push IMAGE PLATFORMS FLAGS...        pushes those as one multi-platform IMAGE, and prints its digest
#   image.sh export IMAGE PLATFORM FILE           moves what `build` made for one platform into a docker archive
set -euo pipefail

fail() { echo "image.sh: $*" >&2; exit 1; }

first_tool() {
  for tool in docker podman buildah; do
    if "$tool" info >/dev/null 2>&1; then echo "$tool" && return; fi
  done
  fail "found no working docker, podman or buildah"
}

build() {
  local platform
  for platform in "${platforms[@]}"; do
    "$tool" build --platform "$platform" --build-arg "TARGETARCH=${platform#*/}" --tag "$image-${platform#*/}" "$@"
  done
  "$tool" tag "$image-${platforms[0]#*/}" "$image"
}

push() {
  local part digest parts=("${platforms[@]/#linux\//$image-}")
  if [ "$tool" = docker ]; then
    for part in "${parts[@]}"; do docker push "$@" "$part"; done
    docker buildx imagetools create --tag "$image" "${parts[@]}"
    digest=$(docker buildx imagetools inspect --format '{{.Manifest.Digest}}' "$image")
  else
    "$tool" manifest rm "$image-list" >/dev/null 2>&1 || true
    "$tool" manifest create "$image-list" >/dev/null
    for part in "${parts[@]}"; do "$tool" manifest add "$image-list" "containers-storage:$part" >/dev/null; done
    digest=$("$tool" manifest push --all --digestfile /dev/fd/3 "$@" "$image-list" "docker://$image" 3>&1 >&2)
    # With --digestfile, buildah 1.28 hides a failure and writes no digest. Without it, the same push names the cause.
    if [ -z "$digest" ]; then
      "$tool" manifest push --all "$@" "$image-list" "docker://$image"
      fail "the first push of $image failed: push it again"
    fi
    "$tool" manifest rm "$image-list" >/dev/null
  fi
  echo "Pushed $image as ${image%:*}@$digest"
}

export_to() {
  rm -f "$1"
  if [ "$tool" = buildah ]; then buildah push --quiet "$image" "docker-archive:$1:$image"; else "$tool" save --output "$1" "$image"; fi
  "$tool" rmi "$image" "$image-${platforms[0]#*/}" >/dev/null
}

[ $# -ge 3 ] || fail "usage: image.sh build|push|export IMAGE PLATFORMS ARGUMENTS..."
action=$1 image=$2
[[ ${image##*/} == *:* && $image != *@* ]] || fail "cannot $action $image: name it with a tag, and no digest"
tool=${CONTAINER_TOOL:-$(first_tool)}
IFS=', ' read -ra platforms <<<"$3"
case $action in
  build) build "${@:4}" ;;
  push) push "${@:4}" ;;
  export) export_to "${4:?image.sh: export needs a FILE}" ;;
  *) fail "unknown action $action" ;;
esac
