- {apiVersion: v1, kind: Namespace, metadata: {name: shop}, spec: {finalizers: [kubernetes, example.com/keep]}}
- apiVersion: v1
  kind: Node
  metadata: {name: a}
  spec:
    podCIDR: 10.1.0.0/24
    podCIDRs: [10.1.0.0/24, "fd02::/64"]
    providerID: a
    externalID: a
    unschedulable: true
    configSource: {configMap: {name: a, namespace: a, kubeletConfigKey: a, uid: "1", resourceVersion: "1"}}
    taints: [{key: a, value: b, effect: NoExecute, timeAdded: "2030-01-01T00:00:00Z"}]
- apiVersion: v1
  kind: ServiceAccount
  metadata: {name: shop}
  automountServiceAccountToken: false
  imagePullSecrets: [{name: a}]
  secrets: [{name: a}]
- {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, immutable: true, data: {a.conf: b}, binaryData: {b: YQ==}}
- &secret {apiVersion: v1, kind: Secret, metadata: {name: a}, immutable: true, type: kubernetes.io/tls, data: {tls.crt: YQ==}, stringData: {tls.key: a}}
- {<<: *secret, type: kubernetes.io/dockerconfigjson, data: {.dockerconfigjson: e30=}, stringData: {}}
- {<<: *secret, type: kubernetes.io/dockercfg, data: {}, stringData: {.dockercfg: "{}"}}
- {<<: *secret, type: kubernetes.io/basic-auth, data: {}, stringData: {username: a}}
- {<<: *secret, type: kubernetes.io/ssh-auth, data: {ssh-privatekey: YQ==}, stringData: {}}
- {<<: *secret, type: kubernetes.io/service-account-token, metadata: {name: a, annotations: {kubernetes.io/service-account.name: a}}}
- apiVersion: v1
  kind: ResourceQuota
  metadata: {name: a}
  spec: {hard: {services: "5", requests.storage: 1Ti, count/jobs.batch: "5", requests.hugepages-2Mi: 1Gi, requests.example.com/gpu: "1"}}
- apiVersion: v1
  kind: ResourceQuota
  metadata: {name: a}
  spec:
    hard: {pods: "5", limits.cpu: "2"}
    scopes: [Terminating, NotBestEffort]
    scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}, {scopeName: NotTerminating, operator: Exists}]}
- apiVersion: v1
  kind: LimitRange
  metadata: {name: a}
  spec:
    limits:
      - {type: Container, min: {cpu: 100m}, defaultRequest: {cpu: 200m, example.com/gpu: "1"}, default: {cpu: 500m},
         max: {cpu: "1", example.com/gpu: "1"}, maxLimitRequestRatio: {cpu: "10"}}
      - {type: Pod, max: {memory: 1Gi}}
      - {type: PersistentVolumeClaim, min: {storage: 1Gi}}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: {name: "team:reader"}
  rules: [{apiGroups: [""], resources: [pods], resourceNames: [a], verbs: [get]}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: reader}
  aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}
  rules: [{nonResourceURLs: [/metrics], verbs: [get]}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: reader}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "team:reader"}
  subjects: [{kind: ServiceAccount, name: a}, {kind: User, name: Ada@example.com, apiGroup: rbac.authorization.k8s.io}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: {name: reader}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reader}
  subjects: [{kind: ServiceAccount, name: a, namespace: a}, {kind: Group, name: a}]
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000000000, globalDefault: true, description: a, preemptionPolicy: Never}
- apiVersion: node.k8s.io/v1
  kind: RuntimeClass
  metadata: {name: sandbox}
  handler: runsc
  overhead: {podFixed: {cpu: 100m}}
  scheduling: {nodeSelector: {a: b}, tolerations: [{key: a, operator: Exists, effect: NoSchedule}]}
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata: {name: a}
  spec:
    {holderIdentity: a, leaseDurationSeconds: 15, leaseTransitions: 1, strategy: OldestEmulationVersion, preferredHolder: b,
     acquireTime: "2030-01-01T00:00:00.000000Z", renewTime: "2030-01-01T00:00:00.000000Z"}
- apiVersion: apiregistration.k8s.io/v1
  kind: APIService
  metadata: {name: v1beta1.metrics.example.com}
  spec: {group: metrics.example.com, version: v1beta1, groupPriorityMinimum: 100, versionPriority: 100, insecureSkipTLSVerify: true,
         service: {name: a, namespace: a, port: 443}}
- apiVersion: apiregistration.k8s.io/v1
  kind: APIService
  metadata: {name: v1.example.com}
  spec: {group: example.com, version: v1, groupPriorityMinimum: 20000, versionPriority: 1000, caBundle: YQ==, service: {name: a, namespace: a}}
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata: {name: a}
  spec:
    signerName: example.com/signer
    expirationSeconds: 600
    usages: [client auth]
    username: a
    uid: "1"
    groups: [a]
    extra: {a: [b]}
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHTE1EOENBUUF3RERFS01BZ0dBMVVFQXd3QllUQXFNQVVHQXl0bGNBTWhBUFVoU1VMck5FV2RkTEFxajFsdwpuRE4rYU5kOUNtN0RBcE4wOGx5VWxlNHRvQUF3QlFZREsyVndBMEVBTFo5UEo4cmJsaTh2ZDJIMXZEVDd6UW13CnNSQ3o5T1JPWGMvR3Vmd3dRWkRvTnVCWU0ycXhKR29ZOEhJZXNTdktXMjBrdHhOdDgwZGhWU29OZ2RzTkJnPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==
- apiVersion: flowcontrol.apiserver.k8s.io/v1
  kind: FlowSchema
  metadata: {name: shop}
  spec:
    matchingPrecedence: 1000
    priorityLevelConfiguration: {name: shop}
    distinguisherMethod: {type: ByUser}
    rules:
      - subjects: [{kind: User, user: {name: a}}, {kind: Group, group: {name: a}}, {kind: ServiceAccount, serviceAccount: {name: "*", namespace: a}}]
        resourceRules:
          - {verbs: [get, list], apiGroups: ["*"], resources: [pods], namespaces: [a]}
          - {verbs: ["*"], apiGroups: [""], resources: ["*"], clusterScope: true}
        nonResourceRules: [{verbs: [get], nonResourceURLs: [/healthz/*]}]
- apiVersion: flowcontrol.apiserver.k8s.io/v1
  kind: PriorityLevelConfiguration
  metadata: {name: shop}
  spec:
    type: Limited
    limited:
      {nominalConcurrencyShares: 5, lendablePercent: 50, borrowingLimitPercent: 50,
       limitResponse: {type: Queue, queuing: {queues: 64, handSize: 8, queueLengthLimit: 50}}}
- apiVersion: resource.k8s.io/v1
  kind: DeviceClass
  metadata: {name: gpu.example.com}
  spec:
    extendedResourceName: example.com/gpu
    selectors: &selectors [{cel: {expression: device.driver == 'gpu.example.com'}}]
    config: [{opaque: &opaque {driver: gpu.example.com, parameters: {a: b}}}]
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {name: a}
  spec:
    devices:
      requests:
        - name: gpu
          exactly:
            {deviceClassName: gpu.example.com, allocationMode: ExactCount, count: 2, adminAccess: false, selectors: *selectors,
             capacity: &capacity {requests: {memory: 1Gi}},
             tolerations: &tolerations [{key: a, operator: Equal, value: b, effect: NoExecute, tolerationSeconds: 5}]}
        - name: nic
          firstAvailable:
            - {name: fast, deviceClassName: a, allocationMode: All, selectors: *selectors, capacity: *capacity, tolerations: *tolerations}
            - {name: slow, deviceClassName: a, count: 1}
      constraints: [{requests: [gpu, nic/fast], matchAttribute: example.com/numa}]
      config: [{requests: [gpu], opaque: *opaque}]
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaimTemplate
  metadata: {name: a}
  spec: {metadata: {labels: {a: b}}, spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: a}}]}}}
