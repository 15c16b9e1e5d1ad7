# Refuses changes to locked fields, and refuses these writes altogether while the policy server is down.
# The locks are examples, and bind only namespaces labelled write-guard-locks=enabled. Put in your own, and keep
# the rules to the locked resources and their subresources.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: write-guard-locks
spec:
  module: registry.example.com/write-guard:v0.1.0
  mode: protect
  # Validating, so that no later mutation gets past it.
  mutating: false
  failurePolicy: Fail
  backgroundAudit: false
  settings:
    preset: none
    locks:
      - match: {apiGroups: ["", apps], kinds: [Pod, StatefulSet]}
        paths: ['metadata.labels["example.com/tenant"]']
        mode: once-set
        message: A workload stays with its tenant.
      - match: {apiGroups: [apps], kinds: [StatefulSet]}
        paths: [spec.replicas]
        mode: grow-only
        message: Ask the storage team before scaling down.
      - match: {apiGroups: [""], kinds: [Pod]}
        paths: ["spec.containers[*].resources.limits", spec.ephemeralContainers]
        message: Pods here are neither resized nor debugged in place.
  rules:
    - apiGroups: [apps]
      apiVersions: [v1]
      resources: [statefulsets, statefulsets/status, statefulsets/scale]
      operations: [UPDATE]
    - apiGroups: [""]
      apiVersions: [v1]
      resources: [pods, pods/status, pods/resize, pods/ephemeralcontainers]
      operations: [UPDATE]
  namespaceSelector:
    matchExpressions:
      - {key: write-guard-locks, operator: In, values: [enabled]}
