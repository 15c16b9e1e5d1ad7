# Puts lossy CRDs, stalled controllers, bad owners and stuck deletions into the audit scanner's reports. It sees no live
# write.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: write-guard-audit
spec:
  module: registry.example.com/write-guard:v0.1.0
  mode: monitor
  mutating: false
  failurePolicy: Ignore
  backgroundAudit: true
  settings:
    preset: none
    # Only a denial reaches a report.
    rules: {lossy-crd: deny, stalled-controller: deny, bad-owner: deny, stuck-finalizer: deny}
  # The scanner skips wildcards and needs a literal CREATE. Add your operators' resources.
  rules:
    - apiGroups: [apps]
      apiVersions: [v1]
      resources: [deployments, statefulsets, daemonsets, replicasets]
      operations: [CREATE]
    - apiGroups: [apiextensions.k8s.io]
      apiVersions: [v1]
      resources: [customresourcedefinitions]
      operations: [CREATE]
  matchConditions:
    # Only the live webhook heeds this.
    - name: never-live
      expression: "false"
