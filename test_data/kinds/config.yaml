- object: {apiVersion: v1, kind: ConfigMap, immutable: true, data: {a: b}}
  cases:
    - {set: {/data/a: c}, refused: [/data/a], remedy: new name}
- object: {apiVersion: v1, kind: Secret, type: Opaque, data: {a: YQ==}}
  cases:
    - {set: {/type: example.com/b}, refused: [/type], remedy: new name}
    - {set: {/data/a: Yg==}}
- object: {apiVersion: v1, kind: ServiceAccount, secrets: [{name: a}]}
  cases:
    - {set: {/secrets/0/name: b}}
    - {set: {/secrets/0/kind: Secret, /secrets/0/uid: "1"}, dropped: [/secrets/0/kind, /secrets/0/uid]}
    - {create: true, set: {/secrets/0/namespace: other}, dropped: [/secrets/0/namespace]}
- object: {apiVersion: v1, kind: Namespace, spec: {finalizers: [kubernetes]}}
  cases:
    - {set: {/spec/finalizers/-: example.com/a}, dropped: [/spec/finalizers/1], remedy: finalize subresource}
- object: {apiVersion: v1, kind: ResourceQuota, spec: {hard: {pods: "1"}, scopes: [BestEffort]}}
  cases:
    - {set: {/spec/scopes/0: Terminating}, refused: [/spec/scopes/0], remedy: create it again}
    - {set: {/spec/hard/pods: "2"}}
- object: {apiVersion: v1, kind: LimitRange, spec: {limits: [{type: Pod, max: {cpu: "8"}}]}}
  cases:
    - {set: {/spec/limits/0/max/cpu: "9"}}
- object: {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, rules: &rules [{apiGroups: [""], resources: [pods], verbs: [get]}]}
  cases: &regrant
    - {set: {/rules/0/verbs/0: list}}
- {object: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, rules: *rules}, cases: *regrant}
- object: {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {kind: ClusterRole, name: view}}
  cases: &rebind
    - {set: {/roleRef/name: edit}, refused: [/roleRef/name], remedy: kubectl auth reconcile}
- {object: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, roleRef: {kind: ClusterRole, name: view}}, cases: *rebind}
- object:
    apiVersion: events.k8s.io/v1
    kind: Event
    eventTime: "2030-01-01T00:00:00.000000Z"
    action: a
    reason: a
    note: a
    type: Normal
    regarding: {kind: Pod, name: a, namespace: default}
    reportingController: example.com/a
    reportingInstance: a
  cases:
    - {set: {/note: b}, refused: [/note]}
- object: {apiVersion: v1, kind: Event, message: a, involvedObject: {kind: Pod, name: a, namespace: default}}
  cases:
    - {set: {/message: b}}
- object: {apiVersion: coordination.k8s.io/v1, kind: Lease, spec: {holderIdentity: a}}
  cases:
    - {set: {/spec/holderIdentity: b}}
    - {set: {/spec/strategy: OldestEmulationVersion}, dropped: [/spec/strategy]}
- object:
    apiVersion: coordination.k8s.io/v1beta1
    kind: LeaseCandidate
    spec: {leaseName: a, binaryVersion: 1.34.0, emulationVersion: 1.34.0, strategy: OldestEmulationVersion}
  gated: true
  cases:
    - {set: {/spec/leaseName: b}, refused: [/spec/leaseName], remedy: create it again}
