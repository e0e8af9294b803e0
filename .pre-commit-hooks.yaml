# Both judge the whole repository at every commit: an overlay or a chart can break through a file that is not its own, or
# through one that was deleted. `-f .` is in the entry so that no choice of args makes posture turn to a cluster.
- &hook
  id: posture
  name: posture
  description: Refuse manifests, kustomizations and charts that break a Pod Security level. Builds posture with Go.
  language: golang
  entry: posture report -f . --fail-on blockers
  args: [--default, level=restricted] # A level in .posture.yaml comes first.
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
- <<: *hook
  id: posture-system
  description: The same, with the posture that is on PATH.
  language: system
