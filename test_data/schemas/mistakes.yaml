# Everyday mistakes, one in each object. A snapshot holds what the command says to them, and a real server refuses each.
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Pod, metadata: {name: dns-none},
     spec: {containers: &app [{name: app, image: a}], dnsPolicy: None}}
  - {apiVersion: v1, kind: Pod, metadata: {name: four-name-servers},
     spec: {containers: *app, dnsConfig: {nameservers: [192.0.2.1, 192.0.2.2, 192.0.2.3, 192.0.2.4]}}}
  - {apiVersion: v1, kind: Pod, metadata: {name: seconds-without-eviction},
     spec: {containers: *app, tolerations: [{key: a, operator: Exists, effect: NoSchedule, tolerationSeconds: 5}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: mode-in-decimal},
     spec: {containers: *app, volumes: [{name: a, secret: {secretName: a, defaultMode: 644}}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: absolute-item},
     spec: {containers: *app, volumes: [{name: a, configMap: {name: a, items: [{key: a, path: /etc/a}]}}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: short-token},
     spec: {containers: *app, serviceAccountName: a, volumes: [{name: a, projected: {sources: [{serviceAccountToken: {path: a, expirationSeconds: 60}}]}}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: relative-export},
     spec: {containers: *app, volumes: [{name: a, nfs: {server: a, path: exports}}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: profile-without-file},
     spec: {containers: *app, securityContext: {seccompProfile: {type: Localhost}}}}
  - {apiVersion: v1, kind: Pod, metadata: {name: host-sysctl},
     spec: {containers: *app, hostNetwork: true, securityContext: {sysctls: [{name: net.core.somaxconn, value: "1"}]}}}
  - {apiVersion: v1, kind: Pod, metadata: {name: probed-init},
     spec: {containers: *app, initContainers: [{name: init, image: a, readinessProbe: {tcpSocket: {port: 80}}}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: debugged},
     spec: {containers: *app, ephemeralContainers: [{name: debug, image: a}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: profile-of-nobody, annotations: {container.apparmor.security.beta.kubernetes.io/web: runtime/default}},
     spec: {containers: *app}}
  - {apiVersion: v1, kind: Pod, metadata: {name: field-in-wrong-case},
     spec: {containers: [{name: app, image: a, env: [{name: A, valueFrom: {fieldRef: {fieldPath: status.podIp}}}]}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: label-with-a-dot},
     spec: {containers: [{name: app, image: a, env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.labels.app}}}]}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: divisor},
     spec: {containers: [{name: app, image: a, env: [{name: A, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 2Mi}}}]}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: short-resource},
     spec: {containers: [{name: app, image: a, resources: {limits: {mem: 1Gi}}}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: megabytes},
     spec: {containers: [{name: app, image: a, resources: {limits: {memory: 512MB}}}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: half-a-device},
     spec: {containers: [{name: app, image: a, resources: {limits: {example.com/gpu: 500m}}}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: device-without-limit},
     spec: {containers: [{name: app, image: a, resources: {requests: {example.com/gpu: 1}}}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: only-huge-pages},
     spec: {containers: [{name: app, image: a, resources: {limits: {hugepages-2Mi: 4Mi}}}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: two-successes},
     spec: {containers: [{name: app, image: a, livenessProbe: {tcpSocket: {port: 80}, successThreshold: 2}}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: header},
     spec: {containers: [{name: app, image: a, livenessProbe: {httpGet: {port: 80, httpHeaders: [{name: X_Probe, value: a}]}}}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: long-sleep},
     spec: {containers: [{name: app, image: a, lifecycle: {preStop: {sleep: {seconds: 60}}}}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: misspelt-mount},
     spec: {containers: [{name: app, image: a, volumeMounts: [{name: confg, mountPath: /a}]}], volumes: [{name: config}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: absolute-sub-path},
     spec: {containers: [{name: app, image: a, volumeMounts: [{name: a, mountPath: /a, subPath: /data}]}], volumes: [{name: a}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: propagation},
     spec: {containers: [{name: app, image: a, volumeMounts: [{name: a, mountPath: /a, mountPropagation: Bidirectional}]}], volumes: [{name: a}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: other-host-port},
     spec: {containers: [{name: app, image: a, ports: [{containerPort: 8080, hostPort: 80}]}], hostNetwork: true}}
  - {apiVersion: v1, kind: Pod, metadata: {name: linux-user-on-windows},
     spec: {containers: [{name: app, image: a, securityContext: {runAsUser: 1}}], os: {name: windows}}}
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: no-room},
     spec: {selector: &selector {matchLabels: {app: a}}, template: &template {metadata: {labels: {app: a}}, spec: {containers: *app}}, strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 0%}}}}
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: slow-to-be-ready},
     spec: {selector: *selector, template: *template, minReadySeconds: 600}}
  - {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: surge},
     spec: {selector: *selector, template: *template, updateStrategy: {rollingUpdate: {maxSurge: 1}}}}
  - {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: service-with-a-domain},
     spec: {selector: *selector, template: *template, serviceName: db.shop}}
  - {apiVersion: batch/v1, kind: Job, metadata: {name: own-selector},
     spec: {selector: *selector, template: {metadata: {labels: {app: a}}, spec: {restartPolicy: Never, containers: *app}}}}
  - {apiVersion: batch/v1, kind: Job, metadata: {name: not-indexed},
     spec: {backoffLimitPerIndex: 1, template: &once {spec: {restartPolicy: Never, containers: *app}}}}
  - {apiVersion: batch/v1, kind: Job, metadata: {name: unsorted-codes},
     spec: {podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [2, 1]}}]}, template: *once}}
  - {apiVersion: batch/v1, kind: CronJob, metadata: {name: hour-24},
     spec: {schedule: "0 24 * * *", jobTemplate: {spec: {template: *once}}}}
  - {apiVersion: batch/v1, kind: CronJob, metadata: {name: to-sunday},
     spec: {schedule: "0 3 * * 5-7", jobTemplate: {spec: {template: *once}}}}
  - {apiVersion: batch/v1, kind: CronJob, metadata: {name: with-seconds},
     spec: {schedule: "0 30 2 * * *", jobTemplate: {spec: {template: *once}}}}
  - {apiVersion: batch/v1, kind: CronJob, metadata: {name: named-in-full},
     spec: {schedule: "0 3 * * Monday", jobTemplate: {spec: {template: *once}}}}
  - {apiVersion: batch/v1, kind: CronJob, metadata: {name: last-day},
     spec: {schedule: "0 3 L * *", jobTemplate: {spec: {template: *once}}}}
  - {apiVersion: batch/v1, kind: CronJob, metadata: {name: at-reboot},
     spec: {schedule: "@reboot", jobTemplate: {spec: {template: *once}}}}
  - {apiVersion: batch/v1, kind: CronJob, metadata: {name: zone-in-schedule},
     spec: {schedule: "CRON_TZ=UTC 0 3 * * *", jobTemplate: {spec: {template: *once}}}}
  - {apiVersion: batch/v1, kind: CronJob, metadata: {name: no-such-zone},
     spec: {schedule: "@daily", timeZone: Europe/Munich, jobTemplate: {spec: {template: *once}}}}
  - {apiVersion: batch/v1, kind: CronJob, metadata: {name: zone-with-a-blank},
     spec: {schedule: "@daily", timeZone: America/New York, jobTemplate: {spec: {template: *once}}}}
  - {apiVersion: batch/v1, kind: CronJob, metadata: {name: zone-elsewhere},
     spec: {schedule: "@daily", timeZone: Asia/Sydney, jobTemplate: {spec: {template: *once}}}}
  - {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: to-zero},
     spec: {scaleTargetRef: &target {apiVersion: apps/v1, kind: Deployment, name: a}, minReplicas: 0, maxReplicas: 3}}
  - {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: no-target-value},
     spec: {scaleTargetRef: *target, maxReplicas: 3, metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization}}}]}}
  - {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: no-api-version},
     spec: {scaleTargetRef: {kind: Deployment, name: a}, maxReplicas: 3}}
  - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: quoted},
     spec: {minAvailable: "1"}}
  - {apiVersion: v1, kind: Service, metadata: {name: node-port},
     spec: {ports: [{port: 80, nodePort: 30080}]}}
  - {apiVersion: v1, kind: Service, metadata: {name: shared-node-port},
     spec: {type: NodePort, ports: [{name: a, port: 53, nodePort: 30053}, {name: b, port: 54, nodePort: 30053, protocol: UDP}]}}
  - {apiVersion: v1, kind: Service, metadata: {name: inside-only},
     spec: {externalTrafficPolicy: Local, ports: [{port: 80}]}}
  - {apiVersion: v1, kind: Service, metadata: {name: url},
     spec: {type: ExternalName, externalName: "https://db.example.com/"}}
  - {apiVersion: v1, kind: Service, metadata: {name: no-mask},
     spec: {type: LoadBalancer, loadBalancerSourceRanges: [192.0.2.7], ports: [{port: 80}]}}
  - {apiVersion: v1, kind: Service, metadata: {name: loopback},
     spec: {externalIPs: [127.0.0.1], ports: [{port: 80}]}}
  - {apiVersion: v1, kind: Service, metadata: {name: two-families},
     spec: {ipFamilies: [IPv4, IPv6], ports: [{port: 80}]}}
  - {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: address},
     spec: {rules: [{host: 192.0.2.1}]}}
  - {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: relative},
     spec: {rules: [{http: {paths: [{path: api, pathType: Prefix, backend: &backend {service: {name: a, port: {number: 80}}}}]}}]}}
  - {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: two-classes, annotations: {kubernetes.io/ingress.class: b}},
     spec: {ingressClassName: a, defaultBackend: *backend}}
  - {apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: bare-controller},
     spec: {controller: nginx}}
  - {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: exception-outside},
     spec: {egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8, except: [192.168.0.0/16]}}]}]}}
  - {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: named-range},
     spec: {ingress: [{ports: [{port: http, endPort: 90}]}]}}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: url},
     rules: [{nonResourceURLs: [/metrics], verbs: [get]}]}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: no-namespace},
     roleRef: &view {kind: ClusterRole, name: view}, subjects: [{kind: ServiceAccount, name: a}]}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: account-with-a-group},
     roleRef: *view, subjects: [{kind: ServiceAccount, name: a, apiGroup: rbac.authorization.k8s.io}]}
  - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: snapshot-without-group},
     spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, dataSourceRef: {kind: VolumeSnapshot, name: a}}}
  - {apiVersion: v1, kind: PersistentVolume, metadata: {name: local-anywhere},
     spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, local: {path: /a}}}
  - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: recycling},
     provisioner: a, reclaimPolicy: Recycle}
  - {apiVersion: v1, kind: Secret, metadata: {name: login-as-text},
     type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: "user:hunter2"}}
  - {apiVersion: v1, kind: Secret, metadata: {name: list},
     data: {key: [YOUR_KEY]}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: finalized, finalizers: [keep-me]},
     data: {}}
  - {apiVersion: v1, kind: ResourceQuota, metadata: {name: deployments},
     spec: {hard: {deployments: "5"}}}
  - {apiVersion: v1, kind: ResourceQuota, metadata: {name: scoped},
     spec: {hard: {services: "5"}, scopes: [BestEffort]}}
  - {apiVersion: v1, kind: LimitRange, metadata: {name: default-too-high},
     spec: {limits: [{type: Container, default: {cpu: "2"}, max: {cpu: "1"}}]}}
  - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: system-mine},
     value: 5}
  - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: short-name},
     webhooks: [{<<: &hook {name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: "https://a.example"}}, name: check.example}]}
  - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: plain-http},
     webhooks: [{<<: *hook, clientConfig: {url: "http://a.example"}}]}
  - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: all-and-one},
     webhooks: [{<<: *hook, rules: [{operations: ["*", CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]}]}
  - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: deny-and-warn},
     spec: {policyName: a, validationActions: [Deny, Warn]}}
