# Valid manifests that together use every field. Each is small, so that a server judges its many mutants quickly.
- apiVersion: v1
  kind: Pod
  metadata:
    name: plain
    generateName: plain-
    namespace: default
    labels: {example.com/team: Blue_1}
    annotations: {Example.com/Note: any text}
    finalizers: [example.com/keep, orphan]
    ownerReferences:
      - {apiVersion: apps/v1, kind: ReplicaSet, name: a, uid: "1", controller: true, blockOwnerDeletion: true}
      - {apiVersion: v1, kind: ConfigMap, name: b, uid: "2", controller: false}
  spec:
    activeDeadlineSeconds: 60
    automountServiceAccountToken: false
    enableServiceLinks: false
    hostname: shop
    subdomain: shops
    setHostnameAsFQDN: true
    nodeName: node.example
    restartPolicy: OnFailure
    schedulerName: other
    serviceAccountName: shop
    terminationGracePeriodSeconds: 10
    nodeSelector: {disk: ssd}
    imagePullSecrets: [{name: pull}]
    hostAliases: [{ip: 192.0.2.1, hostnames: [a.example]}]
    readinessGates: [{conditionType: example.com/ready}]
    containers:
      - {name: app, image: example.com/app:1, imagePullPolicy: Always, command: [run], args: [fast], workingDir: /srv,
         stdin: true, stdinOnce: true, tty: true, terminationMessagePath: /end, terminationMessagePolicy: File}
- &template
  apiVersion: v1
  kind: PodTemplate
  metadata: {name: scheduled}
  template:
    metadata: {name: unused, labels: {app: shop}, annotations: {note: text}}
    spec:
      containers: &app [{name: app, image: a}]
      serviceAccount: old
      priorityClassName: high
      priority: 5
      preemptionPolicy: Never
      runtimeClassName: sandbox
      overhead: {cpu: 100m}
      hostnameOverride: other.example
      schedulingGates: [{name: example.com/a}, {name: b}]
      dnsPolicy: None
      dnsConfig: {nameservers: [192.0.2.1, "2001:db8::1"], searches: [a.example.], options: [{name: ndots, value: "2"}]}
      tolerations: [{key: a, operator: Equal, value: b, effect: NoExecute, tolerationSeconds: 5}, {operator: Exists}]
- &pod
  apiVersion: v1
  kind: Pod
  metadata: {name: spread, labels: {app: shop, track: a}}
  spec:
    containers: *app
    schedulingGates: [{name: a}]
    topologySpreadConstraints: &spread
      - {maxSkew: 1, minDomains: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, nodeAffinityPolicy: Honor,
         nodeTaintsPolicy: Ignore, matchLabelKeys: [track], labelSelector: {matchLabels: {app: shop}}}
      - {maxSkew: 2, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway, matchLabelKeys: [app],
         labelSelector: {matchExpressions: [{key: track, operator: Exists}]}}
    affinity:
      podAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - &term {topologyKey: zone, namespaces: [a], namespaceSelector: {}, matchLabelKeys: [track], mismatchLabelKeys: [tenant],
             labelSelector: {matchLabels: {app: shop}, matchExpressions: [{key: tier, operator: In, values: [web]}]}}
- <<: *template
  template:
    metadata: {labels: {app: shop, track: a}}
    spec:
      containers: *app
      topologySpreadConstraints: *spread
      affinity:
        podAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, podAffinityTerm: *term}]}
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]
          preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, podAffinityTerm: {topologyKey: zone}}]
- <<: *template
  template:
    spec:
      containers: *app
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions: [{key: a, operator: In, values: [b, c]}, {key: cores, operator: Gt, values: ["4"]}]
                matchFields: [{key: metadata.name, operator: In, values: [b]}]
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 1, preference: {matchExpressions: [{key: a, operator: Exists}, {key: b, operator: NotIn, values: [c]}]}}
- <<: *pod
  spec: &on-host
    hostNetwork: true
    hostIPC: true
    hostPID: true
    securityContext: {sysctls: [{name: vm.swappiness, value: "1"}]}
    initContainers: [{name: init, image: a, ports: [{containerPort: 80, hostPort: 80}]}]
    containers:
      - {name: a, image: a, ports: [{name: http, containerPort: 80, hostPort: 80, protocol: TCP, hostIP: 192.0.2.1}, {containerPort: 81}]}
      - {name: b, image: a, ports: [{name: dns, containerPort: 81, protocol: UDP}, {containerPort: 82, hostPort: 82}]}
- {<<: *template, template: {spec: *on-host}}
- <<: *pod
  spec:
    initContainers:
      - {name: init, image: a}
      - {name: sidecar, image: a, restartPolicy: Always, startupProbe: {exec: {command: [check]}, successThreshold: 1},
         lifecycle: {preStop: {exec: {command: [stop]}}, postStart: {tcpSocket: {port: 80}}}}
    containers:
      - name: app
        image: a
        livenessProbe:
          {httpGet: {path: /up, port: http, host: a, scheme: HTTPS, httpHeaders: [{name: X-Probe, value: a}]}, initialDelaySeconds: 1,
           periodSeconds: 5, timeoutSeconds: 1, successThreshold: 1, failureThreshold: 3, terminationGracePeriodSeconds: 5}
        readinessProbe: {grpc: {port: 81, service: a}, successThreshold: 2}
        startupProbe: {tcpSocket: {port: 80, host: a}}
        lifecycle: {postStart: {httpGet: {port: 80}}, preStop: {sleep: {seconds: 30}}, stopSignal: SIGTERM}
    os: {name: linux}
- <<: *template
  template:
    spec:
      restartPolicy: Never
      initContainers:
        - {name: init, image: a, restartPolicy: Always, resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]}
      containers:
        - {name: app, image: a, resizePolicy: [{resourceName: memory, restartPolicy: NotRequired}],
           restartPolicyRules: []}
- <<: *pod
  spec:
    containers:
      - name: app
        image: a
        envFrom: [{prefix: A_, configMapRef: {name: a, optional: true}}, {secretRef: {name: a, optional: true}}]
        env:
          - {name: PLAIN, value: a}
          - {name: IP, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: status.podIP}}}
          - {name: TEAM, valueFrom: {fieldRef: {fieldPath: "metadata.labels['team']"}}}
          - {name: NOTE, valueFrom: {fieldRef: {fieldPath: "metadata.annotations['Example.com/Note']"}}}
          - {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 1m}}}
          - {name: PAGES, valueFrom: {resourceFieldRef: {containerName: app, resource: requests.hugepages-2Mi, divisor: 1Mi}}}
          - {name: MAP, valueFrom: {configMapKeyRef: {name: a, key: a.b, optional: true}}}
          - {name: SECRET, valueFrom: {secretKeyRef: {name: a, key: a, optional: true}}}
- <<: *pod
  spec: &resources
    resourceClaims: [{name: gpu, resourceClaimName: a}, {name: nic, resourceClaimTemplateName: b}]
    containers:
      - name: app
        image: a
        resources:
          claims: [{name: gpu}, {name: nic, request: fast}]
          requests: {cpu: 100m, memory: 1Gi, ephemeral-storage: 1Gi, example.com/gpu: "1"}
          limits: {cpu: "1", memory: 2Gi, example.com/gpu: "1", hugepages-2Mi: 4Mi}
- {<<: *template, template: {spec: *resources}}
- <<: *pod
  spec: &shared
    resources: {requests: {cpu: "1"}, limits: {cpu: "2", memory: 2Gi}}
    initContainers:
      - {name: sidecar, image: a, restartPolicy: Always, resources: {requests: {cpu: 250m}}}
      - {name: init, image: a, resources: {requests: {cpu: 750m}, limits: {memory: 1Gi}}}
    containers: [{name: app, image: a, resources: {requests: {cpu: 500m}, limits: {cpu: "1", memory: 1Gi}}}]
- {<<: *template, template: {spec: *shared}}
- <<: *pod
  spec:
    hostUsers: false
    shareProcessNamespace: true
    securityContext:
      {fsGroup: 1, fsGroupChangePolicy: Always, runAsUser: 1, runAsGroup: 1, runAsNonRoot: true, supplementalGroups: [2],
       supplementalGroupsPolicy: Strict, seLinuxChangePolicy: Recursive, seLinuxOptions: {user: a, role: b, type: c, level: d},
       seccompProfile: {type: Localhost, localhostProfile: a.json}, appArmorProfile: {type: Localhost, localhostProfile: a},
       sysctls: [{name: net.ipv4.tcp_syncookies, value: "1"}, {name: kernel/shm_rmid_forced, value: "1"}]}
    containers:
      - name: app
        image: a
        securityContext:
          {allowPrivilegeEscalation: false, privileged: false, capabilities: {add: [SYS_ADMIN], drop: [ALL]}, procMount: Unmasked,
           readOnlyRootFilesystem: true, runAsUser: 1, runAsGroup: 1, runAsNonRoot: true, seLinuxOptions: {level: d},
           seccompProfile: {type: RuntimeDefault}, appArmorProfile: {type: Unconfined}}
- <<: *template
  template:
    metadata:
      annotations:
        container.apparmor.security.beta.kubernetes.io/app: localhost/a
        container.seccomp.security.alpha.kubernetes.io/app: unconfined
        seccomp.security.alpha.kubernetes.io/pod: runtime/default
        controller.kubernetes.io/pod-deletion-cost: "-5"
    spec:
      securityContext: {seccompProfile: {type: RuntimeDefault}, appArmorProfile: {type: Localhost, localhostProfile: a}}
      containers: [{name: app, image: a, securityContext: {seccompProfile: {type: Unconfined}}}]
- <<: *pod
  spec:
    os: {name: windows}
    hostNetwork: true
    securityContext:
      windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM', gmsaCredentialSpecName: a, gmsaCredentialSpec: "{}"}
    containers: [{name: app, image: a, securityContext: {windowsOptions: {hostProcess: true, runAsUserName: user}}}, {name: b, image: a}]
- <<: *pod
  spec:
    volumes:
      - {name: scratch, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
      - {name: host, hostPath: {path: /var/log, type: Directory}}
      - {name: disk, persistentVolumeClaim: {claimName: a, readOnly: true}}
    containers:
      - name: app
        image: a
        securityContext: {privileged: true}
        volumeDevices: [{name: disk, devicePath: /dev/disk}]
        volumeMounts:
          - {name: scratch, mountPath: /a, subPath: a, readOnly: true, recursiveReadOnly: Enabled}
          - {name: host, mountPath: /b, subPathExpr: b, mountPropagation: Bidirectional}
- <<: *pod
  spec:
    containers: *app
    volumes:
      - {name: a, configMap: {name: a, defaultMode: 420, optional: true, items: [{key: a, path: a/b, mode: 256}]}}
      - {name: b, secret: {secretName: a, defaultMode: 420, optional: true, items: [{key: a, path: a}]}}
      - name: c
        downwardAPI:
          defaultMode: 420
          items:
            - {path: labels, mode: 256, fieldRef: {fieldPath: metadata.labels}}
            - {path: memory, resourceFieldRef: {containerName: app, resource: limits.memory, divisor: 1M}}
      - name: d
        ephemeral:
          volumeClaimTemplate:
            metadata: {labels: {a: b}}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, dataSource: {kind: PersistentVolumeClaim, name: a}}
      - {name: e, image: {reference: example.com/data:1, pullPolicy: Always}}
- <<: *template
  template:
    spec:
      containers: *app
      volumes:
        - name: a
          projected:
            defaultMode: 420
            sources:
              - secret: {name: a, optional: true, items: [{key: a, path: a}]}
              - configMap: {name: a, optional: true, items: [{key: a, path: b}]}
              - downwardAPI: {items: [{path: c, fieldRef: {fieldPath: metadata.name}}]}
              - serviceAccountToken: {audience: a, expirationSeconds: 600, path: token}
              - clusterTrustBundle: {signerName: example.com/a, labelSelector: {}, optional: true, path: roots}
              - clusterTrustBundle: {name: a, path: root}
              - podCertificate:
                  {signerName: example.com/a, keyType: ED25519, maxExpirationSeconds: 3600, credentialBundlePath: both, keyPath: key,
                   certificateChainPath: chain}
