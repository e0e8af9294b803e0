name: posture
description: Fail a pull request whose manifests, kustomizations or charts break a Pod Security level, and show where.
branding: {icon: shield, color: blue}

inputs:
  path:
    description: The files and directories to judge, one on each line.
    default: .
  level:
    description: >-
      restricted, baseline or privileged. auto is the level of .posture.yaml, or else restricted.
      If empty, .posture.yaml or the namespaces and policies in the files set it.
    default: auto
  fail-on:
    description: >-
      The gates of `posture report --fail-on`, with commas between them. auto is those of .posture.yaml, or else blockers.
      If empty, no finding fails the step.
    default: auto
  exclude:
    description: Patterns of files and directories to leave out, one on each line.
  values:
    description: Files of values for every chart, one on each line. The last one wins.
  repo:
    description: >-
      The URLs by which Flux or Argo CD knows this repository, if the checkout's remote is none of them, or URL=DIR for
      another checkout. One on each line.
  fetch:
    description: >-
      true or false: whether to fetch remote charts and Git sources, from whichever hosts the files name. Mind that on a
      pull request that you do not trust.
    default: 'false'
  namespace:
    description: Judge only this namespace, which is also that of objects which name none.
  source:
    description: What to judge by, SCC or Workloads.
  pod-security-version:
    description: The version of the standards, such as v1.34.
  upload-sarif:
    description: "true or false: whether to send the findings to code scanning, which needs `security-events: write`."
    default: 'true'
  category:
    description: Keeps the findings of several uses of this action apart in code scanning.
    default: posture
  version:
    description: The release of posture to download, such as 0.3.0. By default, that of this action.
  download-url:
    description: Where the releases are, for a mirror. It holds a directory for each tag.
    default: https://github.com/posture-operator/posture/releases/download
  binary:
    description: A posture that is already on the runner, to use in place of a download.

outputs:
  sarif-file:
    description: The path of the findings as SARIF. Empty if posture gave no answer.
    value: ${{ steps.gate.outputs.sarif-file }}
  exit-code:
    description: 0 if the gates passed, 3 if one failed, 4 if something was not judged, and 1 or 2 for an error.
    value: ${{ steps.gate.outputs.exit-code }}

# Inputs reach the scripts only through the environment, so that none is ever read as shell.
runs:
  using: composite
  steps:
  - name: Download posture
    id: install
    if: inputs.binary == ''
    shell: bash
    run: '"$GITHUB_ACTION_PATH/config/action/install.sh"'
    env:
      INPUT_VERSION: ${{ inputs.version }}
      INPUT_DOWNLOAD_URL: ${{ inputs.download-url }}
  - name: Judge the manifests
    id: gate
    shell: bash
    run: '"$GITHUB_ACTION_PATH/config/action/gate.sh"'
    env:
      POSTURE: ${{ inputs.binary || steps.install.outputs.binary }}
      INPUT_PATH: ${{ inputs.path }}
      INPUT_LEVEL: ${{ inputs.level }}
      INPUT_FAIL_ON: ${{ inputs.fail-on }}
      INPUT_EXCLUDE: ${{ inputs.exclude }}
      INPUT_VALUES: ${{ inputs.values }}
      INPUT_REPO: ${{ inputs.repo }}
      INPUT_FETCH: ${{ inputs.fetch }}
      INPUT_NAMESPACE: ${{ inputs.namespace }}
      INPUT_SOURCE: ${{ inputs.source }}
      INPUT_POD_SECURITY_VERSION: ${{ inputs.pod-security-version }}
      INPUT_UPLOAD_SARIF: ${{ inputs.upload-sarif }}
  - name: Send the findings to code scanning
    if: ${{ !cancelled() && inputs.upload-sarif == 'true' && steps.gate.outputs.sarif-file != '' }}
    uses: github/codeql-action/upload-sarif@8aad20d150bbac5944a9f9d289da16a4b0d87c1e # v4.36.2
    with:
      sarif_file: ${{ steps.gate.outputs.sarif-file }}
      category: ${{ inputs.category }}
