rules:
  - apiGroups: ["*"]
    apiVersions: ["*"]
    resources: ["*", "*/status"]
    operations: [CREATE, UPDATE]
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [pods]
    operations: [DELETE]
mutating: true
backgroundAudit: true
executionMode: kubewarden-wapc
policyType: kubernetes
contextAwareResources:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
  # A lock with `labels` or `when` reads the object behind a Scale or a Binding.
  - {apiVersion: apps/v1, kind: Deployment}
  - {apiVersion: apps/v1, kind: ReplicaSet}
  - {apiVersion: apps/v1, kind: StatefulSet}
  - {apiVersion: v1, kind: Pod}
  - {apiVersion: v1, kind: ReplicationController}
hostCapabilities: [kubernetes/get_resource]
annotations:
  io.artifacthub.displayName: write-guard
  io.artifacthub.keywords: immutable, status, pruning, crd, operator, managedFields
  io.artifacthub.resources: "*"
  io.kubewarden.policy.title: write-guard
  io.kubewarden.policy.version: 0.1.0
  io.kubewarden.policy.description: Reports writes that Kubernetes would refuse without naming the field, discard with a 200, or let undo someone else's metadata.
  io.kubewarden.policy.license: Apache-2.0
  io.kubewarden.policy.category: Resource validation
  io.kubewarden.policy.severity: medium
  # A placeholder: no image is published. Put your own registry here.
  io.kubewarden.policy.ociUrl: registry.example.com/write-guard
