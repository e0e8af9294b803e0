#!/usr/bin/env bash
# The parts of a release that goreleaser does not make. They come from the Makefile's own targets, run in a copy of the
# work tree, since those targets write the version and the images into committed files.
#
#   packages.sh files VERSION IS_SNAPSHOT   puts the chart and the plain manifests in bin/release, for goreleaser to attach
#   packages.sh images VERSION              builds the operator's image from goreleaser's binaries, and the bundle's
#   packages.sh publish VERSION             builds, pushes and signs those, the catalog's image and the chart
set -euo pipefail
shopt -s nullglob
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

fail() { echo "packages.sh: $*" >&2; exit 1; }

[ $# -ge 2 ] || fail "usage: packages.sh files|images|publish VERSION"
action=$1 version=$2
export TOOLS=${TOOLS:-$PWD/bin/tools} TOOLS_STORE=${TOOLS_STORE:-$PWD/bin/store}
chart=posture-operator-$version.tgz
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tar -cf - --exclude=./.git --exclude=./bin --exclude=./dist . | tar -xf - -C "$work"

# make_in_copy takes the committed CRDs and goreleaser's binaries as they are.
make_in_copy() { make --no-print-directory -C "$work" -o manifests -o operator-binaries "VERSION=$version" "$@"; }

# take_binaries sets PLATFORMS to those for which goreleaser built a Linux binary.
take_binaries() {
  local binary arch
  export PLATFORMS=
  for binary in dist/linux-*/posture; do
    arch=${binary#dist/linux-} && arch=${arch%%_*}
    mkdir -p "$work/dist/image/$arch" && cp "$binary" "$work/dist/image/$arch/"
    PLATFORMS+=${PLATFORMS:+,}linux/$arch
  done
}

# push runs targets of which one pushes an image or the chart. It prints that one's name with its digest.
push() {
  make_in_copy "$@" 2>&1 | tee "$work/log" >&2 || return
  awk '/^Pushed .* as / { print $4 }
       /^Pushed: / { sub(/:[^:]*$/, "", $2); chart = $2 }
       /^Digest: / && chart { print chart "@" $2 }' "$work/log" | grep . || fail "make $* named no digest"
}

files() {
  [ "$1" = true ] || [ "$version" = "${VERSION:-}" ] ||
    fail "the tag is v$version, but VERSION is ${VERSION:-not set}: tag the commit that has this version, and run make release"
  make_in_copy chart
  test/install-tools.sh kubectl
  rm -rf bin/release && mkdir -p bin/release
  cp "$work/dist/$chart" bin/release/
  "$TOOLS/kubectl" kustomize "$work/config/default" >bin/release/install.yaml
  cp config/grafana/dashboard.json bin/release/
}

images() {
  take_binaries
  if [ -n "$PLATFORMS" ]; then make_in_copy images; else echo "TARGETS has no Linux platform, so no image is built."; fi
}

# Each part names the one before it by digest, as a mirror for a disconnected cluster requires.
publish() {
  local operator bundle catalog packaged pushed
  take_binaries
  [ -n "$PLATFORMS" ] || fail "TARGETS has no Linux platform, so there is no image to publish"
  operator=$(push operator-image operator-push)
  bundle=$(push bundle-image bundle-push "IMG=$operator")
  catalog=$(push catalog-push "IMG=$operator" "BUNDLE_IMG=$bundle")
  cp "bin/release/$chart" "$work/dist/" # The very file that checksums.txt lists.
  packaged=$(push -o chart chart-push)
  for pushed in "$operator" "$bundle" "$catalog" "$packaged"; do
    config/release/sign.sh sign "$pushed" >&2
    echo "$pushed"
  done | tee dist/digests.txt
  cp "$work/config/catalog/index/posture-operator/catalog.yaml" dist/
}

case $action in
  files) files "${3:-false}" ;;
  images) images ;;
  publish) publish ;;
  *) fail "unknown action $action" ;;
esac
