# The locks of deploy/locks.yaml, which `make generate` scaffolds from this file.
locks:
  - name: tenant
    match: {apiGroups: ["", apps], kinds: [Pod, StatefulSet]}
    paths:
      - metadata.labels["example.com/tenant"]
      - spec.template.metadata.labels["example.com/tenant"]
    mode: once-set
    message: A workload stays with its tenant.
  - name: no-scale-down
    match: {apiGroups: [apps], kinds: [StatefulSet]}
    paths: [spec.replicas]
    mode: grow-only
    message: Ask the storage team before scaling down.
  - name: pods-as-created
    match: {apiGroups: [""], kinds: [Pod]}
    paths: ["spec.containers[*].resources.limits", spec.ephemeralContainers]
    message: Pods here are neither resized nor debugged in place.
