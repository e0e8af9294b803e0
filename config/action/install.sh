#!/usr/bin/env bash
# The first step of action.yml: downloads a release for this runner, and checks it against the release's checksums.
set -euo pipefail

# No message repeats an input, since the runner takes a line of the log that starts with :: for a command.
fail() { echo "::error title=posture::$*"; exit 1; }

version=${INPUT_VERSION:-$(sed -n 's/^VERSION ?= //p' "$GITHUB_ACTION_PATH/Makefile")}
version=${version#v}
[[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+(-[0-9a-z.-]+)?$ ]] || fail "The input version must look like 0.3.0."

case $RUNNER_OS/$RUNNER_ARCH in
  Linux/X64) archive=linux_amd64.tar.gz ;;
  Linux/ARM64) archive=linux_arm64.tar.gz ;;
  macOS/X64) archive=darwin_amd64.tar.gz ;;
  macOS/ARM64) archive=darwin_arm64.tar.gz ;;
  Windows/X64 | Windows/ARM64) archive=windows_amd64.zip ;;
  *) fail "posture has no release for $RUNNER_OS on $RUNNER_ARCH. Build it, and name it in the input binary." ;;
esac
archive=posture_${version}_$archive

dir=$(mktemp -d "$RUNNER_TEMP/posture.XXXXXX")
cd "$dir"
for file in checksums.txt "$archive"; do
  curl --fail --silent --show-error --location --globoff --retry 3 --output "$file" --url "${INPUT_DOWNLOAD_URL%/}/v$version/$file" ||
    fail "Cannot download $file of v$version. Check that this version is released, and the input download-url."
done

if [ "$RUNNER_OS" = macOS ]; then sha256=(shasum -a 256); else sha256=(sha256sum); fi
sum=$("${sha256[@]}" <"$archive")
grep -qxF "${sum%% *}  $archive" checksums.txt || fail "$archive does not have the checksum that checksums.txt gives."

if [ "$RUNNER_OS" = Windows ]; then
  unzip -q "$archive" posture.exe
  echo "binary=$dir/posture.exe" >>"$GITHUB_OUTPUT"
else
  tar -xzf "$archive" posture
  echo "binary=$dir/posture" >>"$GITHUB_OUTPUT"
fi
