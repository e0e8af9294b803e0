name: Release

on:
  push:
    tags: ['v[0-9]+.[0-9]+.[0-9]+', 'v[0-9]+.[0-9]+.[0-9]+-*']

permissions:
  contents: read

concurrency: release

jobs:
  ci:
    uses: ./.github/workflows/ci.yaml

  release:
    needs: ci
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write # the release and its files
      packages: write # the images and the chart
      id-token: write # the signatures, which name this workflow
    env:
      GITHUB_TOKEN: ${{ github.token }}
    steps:
    - uses: actions/checkout@v5
      with:
        fetch-depth: 0 # The notes list the commits since the last tag.
        persist-credentials: false
    - uses: actions/setup-go@v6
      with:
        go-version: '1.26'
        check-latest: true
        cache: false # What is signed is built from source alone.
    - name: Let the catalog's build run opm for arm64
      run: sudo apt-get update -qq && sudo apt-get install -qq --yes qemu-user-static
    - name: Log in for buildah, Helm and cosign
      run: docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GITHUB_TOKEN"
    - run: make release CONTAINER_TOOL=buildah "IMG=ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_REF_NAME"
    - name: Publish the draft
      run: |
        gh release upload "$GITHUB_REF_NAME" dist/digests.txt dist/catalog.yaml
        gh release edit "$GITHUB_REF_NAME" --draft=false
