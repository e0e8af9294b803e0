# Run through `make snapshot` and `make release`, which install the programs. docs/development.md has the steps.
version: 2
project_name: posture

env:
- REPOSITORY={{ envOrDefault "GITHUB_REPOSITORY" "posture-operator/posture" }}

snapshot:
  version_template: '{{ envOrDefault "VERSION" "0.0.0" }}-snapshot'

before:
  hooks:
  - config/release/packages.sh files {{ .Version }} {{ .IsSnapshot }}

# One build for each platform, so that TARGETS can leave some out.
builds:
- &build
  id: linux-amd64
  targets: [linux_amd64]
  skip: '{{ not (contains (envOrDefault "TARGETS" "linux/amd64") "linux/amd64") }}'
  env: [CGO_ENABLED=0]
  flags: [-trimpath]
  ldflags: ['-s -w -X github.com/posture-operator/posture/internal/version.release={{ .Version }}']
  mod_timestamp: '{{ .CommitTimestamp }}'
- <<: *build
  id: linux-arm64
  targets: [linux_arm64]
  skip: '{{ not (contains (envOrDefault "TARGETS" "linux/arm64") "linux/arm64") }}'
- <<: *build
  id: darwin-amd64
  targets: [darwin_amd64]
  skip: '{{ not (contains (envOrDefault "TARGETS" "darwin/amd64") "darwin/amd64") }}'
- <<: *build
  id: darwin-arm64
  targets: [darwin_arm64]
  skip: '{{ not (contains (envOrDefault "TARGETS" "darwin/arm64") "darwin/arm64") }}'
- <<: *build
  id: windows-amd64
  targets: [windows_amd64]
  skip: '{{ not (contains (envOrDefault "TARGETS" "windows/amd64") "windows/amd64") }}'

# config/action/install.sh downloads these by name.
archives:
- name_template: posture_{{ .Version }}_{{ .Os }}_{{ .Arch }}
  files: [LICENSE, README.md]
  format_overrides:
  - {goos: windows, formats: [zip]}

sboms:
- artifacts: archive
  args: ['file:$artifact', --output, spdx-json=$document]
  env: [SYFT_CHECK_FOR_APP_UPDATE=false]

checksum:
  name_template: checksums.txt
  extra_files:
  - glob: bin/release/*

signs:
- artifacts: checksum
  signature: ${artifact}.sigstore.json
  cmd: config/release/sign.sh
  args: [sign-blob, '--bundle=${signature}', '${artifact}']
  env: ['SNAPSHOT={{ .IsSnapshot }}']

# The manifest is attached to the release. Listing it in an index is that index's pull request.
krews:
- skip_upload: true
  homepage: https://github.com/{{ .Env.REPOSITORY }}
  url_template: https://github.com/{{ .Env.REPOSITORY }}/releases/download/v{{ .Version }}/{{ .ArtifactName }}
  short_description: Check Pod Security, kubelet TLS and access
  description: |
    Shows which Pod Security level each namespace passes and what blocks a
    stricter one, fixes manifests, checks what TLS the kubelets accept, sums
    usage by user, and says who may do what. It writes nothing to a cluster,
    and needs nothing installed there.

changelog:
  sort: asc

# A draft, so that nobody sees a release before its images are pushed.
release:
  github:
    owner: '{{ dir (envOrDefault "GITHUB_REPOSITORY" "posture-operator/posture") }}'
    name: '{{ base (envOrDefault "GITHUB_REPOSITORY" "posture-operator/posture") }}'
  draft: true
  replace_existing_draft: true
  prerelease: auto
  header: |
    [Install](https://github.com/{{ .Env.REPOSITORY }}/blob/{{ .Tag }}/docs/install.md), or read
    [what an upgrade needs](https://github.com/{{ .Env.REPOSITORY }}/blob/{{ .Tag }}/CHANGELOG.md).
  extra_files:
  - glob: bin/release/*
  - glob: dist/krew/posture.yaml
    name_template: krew.yaml

github_urls:
  api: '{{ envOrDefault "GITHUB_API_URL" "https://api.github.com" }}/'
  upload: '{{ envOrDefault "GITHUB_UPLOAD_URL" "https://uploads.github.com" }}/'
