# Valid manifests that use many fields. The e2e tests mutate each value, and compare `check` with a server's dry run.
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: shop
    labels: {example.com/team: Blue_1}
    annotations: {Example.com/Note: any text}
    finalizers: [example.com/keep]
    ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: a, uid: "1"}]
  spec:
    replicas: 2
    minReadySeconds: 5
    progressDeadlineSeconds: 600
    revisionHistoryLimit: 3
    strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 1}}
    selector:
      matchLabels: {app: shop}
      matchExpressions: [{key: tier, operator: In, values: [web]}, {key: canary, operator: DoesNotExist}]
    template:
      metadata: {labels: {app: shop, tier: web}, annotations: {note: text}, name: unused, creationTimestamp: "2030-01-01T00:00:00Z"}
      spec:
        serviceAccountName: shop
        hostname: shop
        subdomain: shops
        nodeName: node.example
        priorityClassName: high
        runtimeClassName: sandbox
        preemptionPolicy: Never
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        nodeSelector: {disk: ssd}
        imagePullSecrets: [{name: pull}]
        hostAliases: [{ip: 192.0.2.1, hostnames: [a.example]}]
        readinessGates: [{conditionType: example.com/ready}]
        tolerations: [{key: a, operator: Equal, value: b, effect: NoExecute, tolerationSeconds: 5}]
        securityContext:
          {fsGroup: 1, runAsUser: 1, runAsGroup: 1, fsGroupChangePolicy: Always, seccompProfile: {type: RuntimeDefault},
           appArmorProfile: {type: RuntimeDefault}, sysctls: [{name: net.ipv4.tcp_syncookies, value: "1"}]}
        topologySpreadConstraints:
          - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, nodeAffinityPolicy: Honor, nodeTaintsPolicy: Ignore,
             labelSelector: {matchLabels: {app: shop}, matchExpressions: [{key: a, operator: Exists}]}}
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
                - {matchExpressions: [{key: a, operator: In, values: [b]}], matchFields: [{key: metadata.name, operator: In, values: [b]}]}
            preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: a, operator: Exists}]}}]
          podAntiAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
              - {weight: 1, podAffinityTerm: {topologyKey: zone, namespaces: [a], labelSelector: {matchLabels: {app: shop}}}}
        initContainers: [{name: init, image: a, volumeMounts: [{name: files, mountPath: /f}]}]
        containers:
          - name: app
            image: a
            imagePullPolicy: Always
            terminationMessagePolicy: File
            args: [run]
            stdin: true
            ports: [{name: http, containerPort: 80, hostPort: 80, protocol: TCP}]
            resources: {requests: {cpu: 100m, memory: 1Gi}, limits: {cpu: 1, memory: 2Gi}}
            securityContext: {runAsUser: 1, runAsGroup: 1}
            envFrom: [{configMapRef: {name: a}}, {secretRef: {name: a}}]
            env:
              - {name: A, value: a}
              - {name: B, valueFrom: {secretKeyRef: {name: a, key: b}}}
              - {name: C, valueFrom: {configMapKeyRef: {name: a, key: b}}}
              - {name: D, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            livenessProbe: {httpGet: {port: http, path: /, scheme: HTTP}, periodSeconds: 5, timeoutSeconds: 2, initialDelaySeconds: 1}
            readinessProbe: {tcpSocket: {port: 80}, failureThreshold: 2, successThreshold: 2}
            startupProbe: {grpc: {port: 80}}
            lifecycle: {preStop: {httpGet: {port: 80}}}
            volumeMounts: [{name: files, mountPath: /f, mountPropagation: None}]
            volumeDevices: [{name: claim, devicePath: /dev/a}]
        volumes:
          - {name: files, configMap: {name: a, defaultMode: 420, items: [{key: a, path: a, mode: 420}]}}
          - {name: claim, persistentVolumeClaim: {claimName: a}}
          - {name: secret, secret: {secretName: a, defaultMode: 420}}
          - {name: scratch, emptyDir: {sizeLimit: 1Gi}}
          - {name: host, hostPath: {path: /a, type: Directory}}
          - {name: nfs, nfs: {server: a, path: /a}}
          - {name: csi, csi: {driver: example.com}}
          - {name: aws, awsElasticBlockStore: {volumeID: a}}
          - {name: gce, gcePersistentDisk: {pdName: a}}
          - {name: file, azureFile: {secretName: a, shareName: a}}
          - {name: disk, azureDisk: {diskName: a, diskURI: /subscriptions/a, kind: Managed, cachingMode: None}}
          - {name: down, downwardAPI: {defaultMode: 420, items: [{path: a, mode: 420, fieldRef: {fieldPath: metadata.name}}]}}
          - {name: both, projected: {defaultMode: 420, sources: [{secret: {name: a}}, {configMap: {name: a}}]}}
          - name: own
            ephemeral:
              volumeClaimTemplate: {metadata: {labels: {a: b}}, spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: store}
  spec:
    replicas: 1
    minReadySeconds: 1
    serviceName: store
    podManagementPolicy: Parallel
    updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
    persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Delete}
    selector: {matchLabels: {app: a}}
    template:
      metadata: {labels: {app: a, other: b}}
      spec: {restartPolicy: Always, containers: [{name: a, image: a, volumeMounts: [{name: data, mountPath: /d}]}]}
    volumeClaimTemplates: [{metadata: {name: data, labels: {a: b}}, spec: *claim}]
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: agent}
  spec:
    {minReadySeconds: 1, revisionHistoryLimit: 1, updateStrategy: {type: OnDelete}, selector: {matchLabels: {app: a}},
     template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}}
- apiVersion: batch/v1
  kind: CronJob
  metadata: {name: nightly}
  spec:
    schedule: "0 0 * * *"
    concurrencyPolicy: Forbid
    failedJobsHistoryLimit: 1
    successfulJobsHistoryLimit: 1
    startingDeadlineSeconds: 1
    jobTemplate:
      metadata: {labels: {a: b}}
      spec:
        {activeDeadlineSeconds: 9, backoffLimit: 1, completions: 1, parallelism: 1, completionMode: Indexed, ttlSecondsAfterFinished: 1,
         podReplacementPolicy: Failed, podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [1]}}]},
         template: {spec: {restartPolicy: Never, activeDeadlineSeconds: 9, containers: [{name: a, image: a}]}}}
- apiVersion: v1
  kind: Service
  metadata: {name: shop}
  spec:
    {type: NodePort, selector: {app: a}, sessionAffinity: None, externalTrafficPolicy: Local, ipFamilies: [IPv4], ipFamilyPolicy: SingleStack,
     ports: [{name: a, port: 80, targetPort: http, protocol: TCP, appProtocol: http}, {name: b, port: 81, targetPort: 81}]}
- {apiVersion: v1, kind: Service, metadata: {name: headless}, spec: {clusterIP: None, ports: [{port: 80}]}}
- {apiVersion: v1, kind: ConfigMap, metadata: {generateName: a-}, data: {a.txt: b}, binaryData: {b: YQ==}, immutable: true}
- {apiVersion: v1, kind: Secret, metadata: {name: a}, type: Opaque, data: {a: YQ==}, stringData: {b: c}}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: a}
  spec:
    {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, local: {path: /a}, storageClassName: a, volumeMode: Block,
     persistentVolumeReclaimPolicy: Retain, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}}
- {apiVersion: v1, kind: Node, metadata: {name: a}, spec: {taints: [{key: a, value: b, effect: NoSchedule}]}}
- {apiVersion: v1, kind: Endpoints, metadata: {name: a}, subsets: [{addresses: [{ip: 192.0.2.1, hostname: a}], ports: [{name: a, port: 80, protocol: TCP}]}]}
- apiVersion: v1
  kind: ResourceQuota
  metadata: {name: a}
  spec: {hard: {pods: 1}, scopes: [BestEffort], scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: Exists}]}}
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: a}
  spec:
    ingressClassName: a
    defaultBackend: {service: {name: a, port: {name: http}}}
    tls: [{hosts: ["*.example.com"], secretName: a}]
    rules: [{host: a.example.com, http: {paths: [{path: /a, pathType: Prefix, backend: {service: {name: a, port: {number: 80}}}}]}}]
- apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  metadata: {name: a}
  spec:
    {podSelector: {matchLabels: {a: b}}, policyTypes: [Ingress],
     ingress: [{from: [{ipBlock: {cidr: 192.0.2.0/24}}, {namespaceSelector: {matchLabels: {a: b}}}], ports: [{port: 80, protocol: TCP}, {port: http}]}]}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: {name: a}
  spec:
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}
    minReplicas: 1
    maxReplicas: 2
    behavior: {scaleUp: {selectPolicy: Max, stabilizationWindowSeconds: 1, policies: [{type: Pods, value: 1, periodSeconds: 1}]}}
    metrics:
      - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
      - {type: ContainerResource, containerResource: {name: cpu, container: a, target: {type: AverageValue, averageValue: 1}}}
      - {type: Pods, pods: {metric: {name: a, selector: {matchLabels: {a: b}}}, target: {type: AverageValue, averageValue: 1}}}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: a}, spec: {minAvailable: 50%, unhealthyPodEvictionPolicy: AlwaysAllow, selector: {matchLabels: {a: b}}}}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "example:reader"}, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: a}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: a}
  subjects: [{kind: ServiceAccount, name: a, namespace: a}, {kind: Group, name: a}]
- {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: a}, provisioner: example.com/a, reclaimPolicy: Retain, volumeBindingMode: Immediate, parameters: {a: b}}
- {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: a}, handler: a, scheduling: {nodeSelector: {a: b}, tolerations: [{key: a, operator: Exists}]}}
- apiVersion: admissionregistration.k8s.io/v1
  kind: MutatingWebhookConfiguration
  metadata: {name: a}
  webhooks:
    - {name: a.example.com, admissionReviewVersions: [v1], sideEffects: None, failurePolicy: Ignore, matchPolicy: Exact, timeoutSeconds: 5,
       reinvocationPolicy: Never, clientConfig: {service: {name: a, namespace: a}}, matchConditions: [{name: a, expression: "true"}],
       objectSelector: {matchLabels: {a: b}}, rules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [a]}]}
- apiVersion: v1
  kind: ReplicationController
  metadata: {name: a}
  spec: {replicas: 1, selector: {a: b}, template: {metadata: {labels: {a: b}}, spec: {restartPolicy: Always, containers: [{name: a, image: a}]}}}
- {apiVersion: v1, kind: Secret, metadata: {name: tls}, type: kubernetes.io/tls, data: {tls.crt: YQ==}, stringData: {tls.key: a}}
