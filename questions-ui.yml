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
  - variable: rules.erased-value
    label: erased-value
    description: When unset, the preset decides, for status and finalizers that controllers remove. When set, it covers every field and writer.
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
