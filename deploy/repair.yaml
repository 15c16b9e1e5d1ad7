# Puts back the metadata that an unconditional pod status write would undo. It makes no look-ups.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: write-guard-repair
spec:
  module: registry.example.com/write-guard:v0.1.0
  mode: protect
  mutating: true
  failurePolicy: Ignore
  timeoutSeconds: 2
  backgroundAudit: false
  settings:
    preset: none
    rules:
      status-overwrites-metadata: repair
  rules:
    - apiGroups: [""]
      apiVersions: [v1]
      resources: [pods/status]
      operations: [UPDATE]
  matchConditions:
    - name: unconditional
      expression: "!has(object.metadata.resourceVersion) || object.metadata.resourceVersion == '0'"
