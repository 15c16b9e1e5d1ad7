- object: {apiVersion: v1, kind: Node, spec: {providerID: a}}
  cases:
    - {set: {/spec/providerID: b}, refused: [/spec/providerID], remedy: delete the node}
    - {version: unset, via: status, set: {/status/config/error: a}, dropped: [/status/config]}
    - {create: true, set: {/status/capacity/cpu: "1"}}
- object:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: things.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {plural: things, kind: Thing}
      versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
  status: {storedVersions: [v1], conditions: [{type: Established, status: "True"}, {type: NamesAccepted, status: "True"}]}
  cases:
    - {set: {/spec/scope: Cluster}, refused: [/spec/scope], remedy: define a new resource}
- object:
    apiVersion: certificates.k8s.io/v1
    kind: CertificateSigningRequest
    spec:
      signerName: example.com/a
      usages: [client auth]
      request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHTE1EOENBUUF3RERFS01BZ0dBMVVFQXd3QllUQXFNQVVHQXl0bGNBTWhBTWVqSkp4ZWoveXBraXBtVVphagpPci92QmtvS0c0VnA5MFp6bm5jRllqRjBvQUF3QlFZREsyVndBMEVBM2p6Wld1NC9Nbkh1L2VZVUtNU2FWSmRDCkNPQWVEVjNya3YyZkxQZTFWWUtWYWFsbVBKaWNTNi9pVVdNNG9HRE9oeHNZY2lVcWw1OEl6YWt5aWJYeURnPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==
  cases:
    - {set: {/spec/signerName: example.com/b}, dropped: [/spec/signerName]}
    - {create: true, set: {/spec/username: root, /spec/groups: [wheel], /spec/uid: "0", /spec/extra/a: [b]},
       dropped: [/spec/extra, /spec/groups, /spec/uid, /spec/username]}
    # The requester's own.
    - {create: true, set: {/spec/username: admin, /spec/groups: ["system:masters", "system:authenticated"]}}
    - {set: {/status/conditions: [{type: Approved, status: "True"}]}, dropped: [/status/conditions], remedy: approval subresource}
    - {via: status, set: {/status/conditions: [{type: Approved, status: "True"}]}, refused: [/status/conditions/0], remedy: approval subresource}
- object:
    apiVersion: certificates.k8s.io/v1beta1
    kind: ClusterTrustBundle
    spec:
      trustBundle: "-----BEGIN CERTIFICATE-----\nMIIBLDCB36ADAgECAhQ9SlHM7RWV3lNSNgIjth3SSIILDzAFBgMrZXAwDDEKMAgG\nA1UEAwwBYTAeFw0yNjEyMjUxNjM3MzhaFw0yNjEyMjYxNjM3MzhaMAwxCjAIBgNV\nBAMMAWEwKjAFBgMrZXADIQDHoyScXo/8qZIqZlGWozq/7wZKChuFafdGc553BWIx\ndKNTMFEwHQYDVR0OBBYEFHWPWUkirh3D+gTC51hH3YO5ozCfMB8GA1UdIwQYMBaA\nFHWPWUkirh3D+gTC51hH3YO5ozCfMA8GA1UdEwEB/wQFMAMBAf8wBQYDK2VwA0EA\nFh21AE5qNndCUlMNPX2jcJ9tlpXK2A9Zei4zwlPzdGaCdXOj1f92DPZr164JXYD8\ngAbpjxDABeqtCfFDPmL8Aw==\n-----END CERTIFICATE-----\n"
  gated: true
  cases:
    - {set: {/spec/signerName: example.com/a}, refused: [/spec/signerName]}
- object: {apiVersion: certificates.k8s.io/v1, kind: PodCertificateRequest, spec: {signerName: example.com/a}}
  version: "1.37"
  cases:
    - {set: {/spec/signerName: example.com/b}, refused: [/spec/signerName]}
- object: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: 1}
  cases:
    - {set: {/value: 2}, refused: [/value], remedy: create it again}
- object: {apiVersion: scheduling.k8s.io/v1beta1, kind: Workload, spec: {podGroupTemplates: [{name: a, schedulingPolicy: {gang: {minCount: 1}}}]}}
  version: "1.37"
  cases:
    - {set: {/spec/podGroupTemplates/0/schedulingPolicy/gang/minCount: 2}}
    - {set: {/spec/podGroupTemplates/-: {name: b}}, refused: [/spec/podGroupTemplates/1]}
- object: {apiVersion: scheduling.k8s.io/v1beta1, kind: PodGroup, spec: &gang {schedulingPolicy: {gang: {minCount: 1}}}}
  version: "1.37"
  cases:
    - {set: {/spec/schedulingPolicy/gang/minCount: 2}}
    - {set: {/spec/priorityClassName: a}, refused: [/spec/priorityClassName]}
- object: {apiVersion: scheduling.k8s.io/v1alpha2, kind: PodGroup, spec: *gang}
  version: "1.36"
  cases:
    - {set: {/spec/schedulingPolicy/gang/minCount: 2}, refused: [/spec/schedulingPolicy/gang/minCount]}
- object: {apiVersion: scheduling.k8s.io/v1alpha3, kind: CompositePodGroup, spec: {priorityClassName: a}}
  version: "1.37"
  cases:
    - {set: {/spec/priorityClassName: b}, refused: [/spec/priorityClassName]}
- object: {apiVersion: lifecycle.k8s.io/v1alpha1, kind: EvictionRequest, spec: {target: {pod: {name: a}}}}
  version: "1.37"
  cases: &retarget
    - {set: {/spec/target/pod/name: b}, refused: [/spec/target/pod/name]}
    - {set: {/status/observedGeneration: 1}, dropped: [/status/observedGeneration]}
- {object: {apiVersion: lifecycle.k8s.io/v1alpha1, kind: Eviction, spec: {target: {pod: {name: a}}}}, version: "1.37", cases: *retarget}
- object: {apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: a}
  cases:
    - {set: {/handler: b}, refused: [/handler], remedy: create it again}
- object: {apiVersion: storagemigration.k8s.io/v1alpha1, kind: StorageVersionMigration, spec: {resource: {version: v1, resource: secrets}}}
  gated: true
  cases:
    - {set: {/spec/resource/resource: pods}, refused: [/spec/resource/resource], remedy: create it again}
- object:
    apiVersion: flowcontrol.apiserver.k8s.io/v1
    kind: FlowSchema
    spec: {matchingPrecedence: 900, priorityLevelConfiguration: {name: catch-all}}
  status: {conditions: [{type: Dangling, status: "False", reason: Found}]}
  cases:
    - {via: status, set: {/spec/matchingPrecedence: 800}, dropped: [/spec/matchingPrecedence], remedy: main endpoint}
- object: {apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: PriorityLevelConfiguration, spec: {type: Limited, limited: {limitResponse: {type: Reject}}}}
  cases: &status-alone
    - {via: status, set: {/metadata/labels/a: b}, dropped: [/metadata/labels/a], remedy: main endpoint}
- object:
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    spec:
      matchConstraints: &things {resourceRules: [{apiGroups: [example.com], apiVersions: [v1], resources: [things], operations: [CREATE]}]}
      validations: [{expression: "true"}]
  cases: *status-alone
- object: {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, spec: {policyName: x, validationActions: [Warn]}}
  cases: &repoint
    - {set: {/spec/policyName: z}}
- object:
    apiVersion: admissionregistration.k8s.io/v1beta1
    kind: MutatingAdmissionPolicy
    spec: {matchConstraints: *things, reinvocationPolicy: Never, mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'remove', path: '/a'}]"}}]}
  gated: true
  cases:
    - {set: {/spec/reinvocationPolicy: IfNeeded}}
- {object: {apiVersion: admissionregistration.k8s.io/v1beta1, kind: MutatingAdmissionPolicyBinding, spec: {policyName: x}}, gated: true, cases: *repoint}
- object:
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    webhooks: &idle [{name: a.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: "https://127.0.0.1/"}}]
  cases: &rename
    - {set: {/webhooks/0/name: b.example.com}}
- {object: {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, webhooks: *idle}, cases: *rename}
- object:
    apiVersion: apiregistration.k8s.io/v1
    kind: APIService
    metadata: {name: v1.local.example.com}
    spec: {group: local.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1}
  cases: *status-alone
- object: {apiVersion: internal.apiserver.k8s.io/v1alpha1, kind: StorageVersion, metadata: {name: example.com.things}, spec: {}}
  gated: true
  cases: *status-alone
