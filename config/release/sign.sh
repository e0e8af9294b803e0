#!/usr/bin/env bash
# Runs `cosign sign` or `cosign sign-blob` as the release signs.
#
# With COSIGN_KEY, it signs with that key and tells no public service. A snapshot with no key gets a throwaway one, whose
# public half is left in dist/snapshot.pub. Otherwise it signs as the workflow that runs it, in Sigstore's public log.
set -euo pipefail

if [ -z "${COSIGN_KEY:-}" ] && [ "${SNAPSHOT:-}" = true ]; then
  keys=$(mktemp -d)
  trap 'rm -rf "$keys"' EXIT
  export COSIGN_KEY=$keys/snapshot.key COSIGN_PASSWORD=
  cosign generate-key-pair --output-key-prefix "$keys/snapshot"
  cp "$keys/snapshot.pub" dist/
fi

if [ -n "${COSIGN_KEY:-}" ]; then
  cosign "$@" --yes --key "$COSIGN_KEY" --use-signing-config=false --tlog-upload=false
else
  cosign "$@" --yes
fi
