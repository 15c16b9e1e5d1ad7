- id: write-guard
  name: write-guard
  description: Finds what Kubernetes would refuse or discard in the changed manifests.
  # A commit may change only YAML that is no manifest.
  entry: scripts/pre-commit-hook check --allow-empty
  language: script
  types_or: [yaml, json]
  # One run sees the CRDs and the objects of a commit together.
  require_serial: true
