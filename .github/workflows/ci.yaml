name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 75
    # .ci/packages names Debian's packages, and the end-to-end tests run a kubelet.
    container:
      image: golang:1.26-bookworm
      options: --privileged --init
    env:
      STORAGE_DRIVER: vfs # buildah cannot lay one overlay file system on another.
    steps:
    - uses: actions/checkout@v5
      with:
        persist-credentials: false
    - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
    - run: .ci/run

  # The tests build only for the machine that runs them.
  every-platform:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
    - uses: actions/checkout@v5
      with:
        persist-credentials: false
    - uses: actions/setup-go@v6
      with:
        go-version: '1.26'
        check-latest: true
    - run: make snapshot CONTAINER_TOOL=buildah
    - name: Build all that the pre-commit hook builds, for macOS and Windows
      run: |
        export CGO_ENABLED=0
        GOOS=darwin GOARCH=arm64 go build -trimpath ./...
        GOOS=windows GOARCH=amd64 go build -trimpath ./...
