# Generated from metadata.yml and questions-ui.yml by `make generate`.
# An image at registry.example.com is a placeholder.
annotations:
  kubewarden/contextAwareResources: |
    - apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
  kubewarden/mutation: "true"
  kubewarden/questions-ui: |
    # Overrides, locks and CRDs are nested lists, which this form cannot hold: write them in YAML.
    questions:
      - variable: preset
        label: Preset
        description: advise refuses only what a lock forbids. enforce also refuses writes that are doomed or lose data. none runs only locks.
        group: Settings
        type: enum
        options: [advise, enforce, none]
        default: advise
        required: false
      - variable: kubernetesVersion
        label: Kubernetes version
        description: When unset, only what holds in every supported release is reported.
        group: Settings
        type: enum
        options: ["1.32", "1.33", "1.34", "1.35", "1.36"]
        required: false
      - variable: stalledAfter
        label: Stalled after
        description: How long observedGeneration may lag before stalled-controller reports it.
        group: Settings
        type: string
        default: 5m
        required: false
      - variable: minPodAge
        label: Minimum pod age
        description: early-delete reports a controller's pod that is deleted younger than this.
        group: Settings
        type: string
        default: 5s
        required: false
      - variable: rules.immutable-field
        label: immutable-field
        description: When unset, the preset decides.
        group: Rules
        type: enum
        options: [deny, warn, "off"]
        required: false
      - variable: rules.locked-field
        label: locked-field
        description: When unset, the preset decides.
        group: Rules
        type: enum
        options: [deny, warn, "off"]
        required: false
      - variable: rules.status-overwrites-metadata
        label: status-overwrites-metadata
        description: When unset, the preset decides.
        group: Rules
        type: enum
        options: [deny, warn, repair, "off"]
        required: false
      - variable: rules.dropped-write
        label: dropped-write
        description: When unset, the preset decides.
        group: Rules
        type: enum
        options: [deny, warn, "off"]
        required: false
      - variable: rules.pruned-field
        label: pruned-field
        description: When unset, the preset decides.
        group: Rules
        type: enum
        options: [deny, warn, "off"]
        required: false
      - variable: rules.lossy-crd
        label: lossy-crd
        description: When unset, the preset decides.
        group: Rules
        type: enum
        options: [deny, warn, "off"]
        required: false
      - variable: rules.stalled-controller
        label: stalled-controller
        description: When unset, the preset decides.
        group: Rules
        type: enum
        options: [deny, warn, "off"]
        required: false
      - variable: rules.empty-write
        label: empty-write
        description: When unset, the preset decides.
        group: Rules
        type: enum
        options: [deny, warn, "off"]
        required: false
      - variable: rules.early-delete
        label: early-delete
        description: When unset, the preset decides.
        group: Rules
        type: enum
        options: [deny, warn, "off"]
        required: false
      - variable: rules.not-checked
        label: not-checked
        description: When unset, the preset decides.
        group: Rules
        type: enum
        options: [deny, warn, "off"]
        required: false
  kubewarden/resources: "*"
  kubewarden/rules: |
    - apiGroups:
      - "*"
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - "*"
      - "*/status"
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - DELETE
      resources:
      - pods
containersImages:
- image: registry.example.com/write-guard:v0.1.0
  name: policy
createdAt: "2026-12-25T10:10:30Z"
description: >-
  Reports writes that Kubernetes would refuse without naming the field, discard
  with a 200, or let undo someone else's metadata.
displayName: write-guard
install: |
  Pull the policy, and generate a manifest for it:
  ```console
  kwctl pull registry.example.com/write-guard:v0.1.0
  kwctl scaffold manifest -t ClusterAdmissionPolicy registry://registry.example.com/write-guard:v0.1.0
  ```
keywords:
- immutable
- status
- pruning
- crd
- operator
- managedFields
license: Apache-2.0
name: write-guard
provider:
  name: kubewarden
recommendations:
- url: https://artifacthub.io/packages/helm/kubewarden/kubewarden-controller
version: "0.1.0"
