# Deployments to try with each real tool: for each feature, every option is installed and then replaced by every other.
# An option's members go into the object at `at`; `pod` and `container` stand for the base's pod spec and its first
# container. An edit is what somebody else sets there between the two deployments.
crds:
  Route:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: routes.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Route, plural: routes}
      versions:
        - name: v1
          served: true
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec:
                  type: object
                  properties:
                    size: {type: integer}
                    target:
                      type: object
                      oneOf: [{required: [host]}, {required: [address]}]
                      properties: {host: {type: string}, address: {type: string}}
                    retry:
                      type: object
                      x-kubernetes-validations: [{rule: "self.mode == 'Fixed' || !has(self.delay)"}]
                      properties: {mode: {type: string, default: Fixed}, delay: {type: integer}}
                    limits: {type: object, properties: {rate: {type: integer}, burst: {type: integer}}}
                    tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
                    match: {type: object, x-kubernetes-map-type: atomic, additionalProperties: {type: string}}
                    free: {type: object, x-kubernetes-preserve-unknown-fields: true}
bases:
  deployment:
    apiVersion: apps/v1
    kind: Deployment
    spec:
      selector: &selector {matchLabels: {app: web}}
      template: &template
        metadata: {labels: {app: web}}
        spec:
          containers: [{name: web, image: "example.com/web:1"}]
          volumes: [{name: v, emptyDir: {}}, {name: w, emptyDir: {}}]
  daemonset: {apiVersion: apps/v1, kind: DaemonSet, spec: {selector: *selector, template: *template}}
  statefulset: {apiVersion: apps/v1, kind: StatefulSet, spec: {serviceName: web, selector: *selector, template: *template}}
  controller: {apiVersion: v1, kind: ReplicationController, spec: {template: *template}}
  job:
    apiVersion: batch/v1
    kind: Job
    spec: &job {template: {spec: {restartPolicy: Never, containers: [{name: web, image: "example.com/web:1"}]}}}
  cronjob: {apiVersion: batch/v1, kind: CronJob, spec: {schedule: "@daily", jobTemplate: {spec: *job}}}
  pod: {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, image: "example.com/web:1"}]}}
  service: {apiVersion: v1, kind: Service, spec: {selector: {app: web}, ports: [{name: web, port: 80}]}}
  config: {apiVersion: v1, kind: ConfigMap}
  secret: {apiVersion: v1, kind: Secret}
  account: {apiVersion: v1, kind: ServiceAccount}
  claim: {apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  ingress: {apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {rules: [{host: a.example.com}]}}
  ingress-class: {apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: example.com/c}}
  network: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {podSelector: {}}}
  scaler:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    spec: {maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
  binding: {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {kind: Role, name: r}}
  route: {apiVersion: example.com/v1, kind: Route, spec: {size: 1}}
# The features that the e2e tests try, unless WRITE_GUARD_ALL_DEPLOYS is set.
sample: [recreate, scaled, headless, renumbered, startup, old-account, secret-keys, target]
features:
  daemon-strategy:
    bases: [daemonset]
    at: spec
    options:
      unset: {}
      surge: {updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}}
      one: {updateStrategy: {rollingUpdate: {maxUnavailable: 2}}}
      on-delete: {updateStrategy: {type: OnDelete}}
  set-strategy:
    bases: [statefulset]
    at: spec
    options:
      unset: {}
      named: {updateStrategy: {type: RollingUpdate}}
      on-delete: {updateStrategy: {type: OnDelete}}
      on-delete-null: {updateStrategy: {type: OnDelete, rollingUpdate: null}}
  hook:
    bases: [daemonset]
    at: container
    options:
      unset: {}
      exec: {lifecycle: {preStop: {exec: {command: [stop]}}}}
      sleep: {lifecycle: {preStop: {sleep: {seconds: 5}}}}
    edits: {by-hand: {lifecycle: {preStop: {httpGet: {port: 80}}}}}
  startup:
    bases: [cronjob]
    at: container
    options:
      grpc: {startupProbe: {grpc: {port: 90}}}
      tcp: {startupProbe: {tcpSocket: {port: 90}, periodSeconds: 3}}
    edits: {by-hand: {startupProbe: {exec: {command: [ok]}}}}
  seccomp:
    bases: [deployment]
    at: pod
    options:
      unset: {}
      runtime: {securityContext: {seccompProfile: {type: RuntimeDefault}}}
      local: {securityContext: {seccompProfile: {type: Localhost, localhostProfile: a}}}
    edits: {by-hand: {securityContext: {seccompProfile: {type: Localhost, localhostProfile: b}}}}
  privilege:
    bases: [deployment]
    at: container
    options:
      empty: {securityContext: {}}
      strict: {securityContext: {allowPrivilegeEscalation: false, appArmorProfile: {type: RuntimeDefault}}}
    edits:
      privileged: {securityContext: {privileged: true}}
      profile: {securityContext: {appArmorProfile: {type: Localhost, localhostProfile: b}}}
  env-source:
    bases: [statefulset]
    at: container
    options:
      field: {env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}
      config: {env: [{name: A, valueFrom: {configMapKeyRef: {name: c, key: a}}}]}
      value: {env: [{name: A, value: "1"}]}
    edits: {by-hand: {env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: a}}}]}}
  env-repeats:
    bases: [deployment]
    at: container
    options:
      plain: {env: [{name: A, value: "1"}, {name: B, value: "2"}]}
      reversed: {env: [{name: B, value: "2"}, {name: A, value: "1"}]}
      overridden: {env: [{name: A, value: "1"}, {name: B, value: "2"}, {name: A, value: "3"}]}
      overridden-again: {env: [{name: A, value: "1"}, {name: B, value: "2"}, {name: A, value: "4"}]}
      other-changed: {env: [{name: A, value: "1"}, {name: B, value: "5"}, {name: A, value: "3"}]}
  mounts:
    bases: [deployment]
    at: container
    options:
      path: {volumeMounts: [{name: v, mountPath: /a, subPath: x}]}
      expression: {volumeMounts: [{name: v, mountPath: /a, subPathExpr: x}]}
      moved: {volumeMounts: [{name: w, mountPath: /a}, {name: v, mountPath: /b}]}
    edits: {by-hand: {volumeMounts: [{name: v, mountPath: /a, subPath: z}]}}
  volume-source:
    bases: [deployment]
    at: pod
    options:
      memory: {volumes: [{name: v, emptyDir: {medium: Memory}}]}
      disk: {volumes: [{name: v, emptyDir: {}}]}
      claim: {volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]}
    edits: {by-hand: {volumes: [{name: v, hostPath: {path: /tmp}}]}}
  spread:
    bases: [deployment]
    at: pod
    options:
      hard: {topologySpreadConstraints: [&hard {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]}
      soft: {topologySpreadConstraints: [&soft {maxSkew: 2, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]}
      both: {topologySpreadConstraints: [*hard, *soft]}
    edits: {domains: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, minDomains: 2}]}}
  aliases:
    bases: [daemonset]
    at: pod
    options:
      one: {hostAliases: [{ip: 192.0.2.1, hostnames: [a]}], imagePullSecrets: [{name: a}]}
      twice: {hostAliases: [{ip: 192.0.2.1, hostnames: [a]}, {ip: 192.0.2.1, hostnames: [b]}]}
      secret-twice: {imagePullSecrets: [{name: a}, {name: a}]}
  twin-ports:
    bases: [daemonset]
    at: container
    options:
      udp: {ports: [&udp {name: udp, containerPort: 53, protocol: UDP}]}
      both: {ports: [&tcp {name: tcp, containerPort: 53, protocol: TCP}, *udp]}
      swapped: {ports: [*udp, *tcp]}
      apart: {ports: [*tcp, {name: web, containerPort: 80}, *udp]}
    edits: {renumbered: {ports: [{name: udp, containerPort: 54, protocol: UDP}]}}
  init:
    bases: [deployment]
    at: pod
    options:
      unset: {}
      init: {initContainers: [{name: helper, image: "example.com/h:1"}]}
      main: {containers: [{name: web, image: "example.com/web:1"}, {name: helper, image: "example.com/h:1"}]}
    edits: {by-hand: {initContainers: [{name: helper, image: "example.com/h:1"}]}}
  pod-claims:
    bases: [deployment]
    at: pod
    options:
      named: {resourceClaims: [{name: gpu, resourceClaimName: a}]}
      template: {resourceClaims: [{name: gpu, resourceClaimTemplateName: a}]}
    edits: {by-hand: {resourceClaims: [{name: gpu, resourceClaimName: b}]}}
  host:
    bases: [daemonset]
    at: pod
    options: {unset: {}, shared: {shareProcessNamespace: true}, dns: {dnsPolicy: None, dnsConfig: {nameservers: [192.0.2.1]}}}
    edits: {pid: {hostPID: true}}
  resources:
    bases: [deployment]
    at: container
    options: {unset: {}, small: {resources: {limits: {cpu: 100m}}}, large: {resources: {limits: {cpu: 2}}}}
    edits: {by-hand: {resources: {requests: {cpu: 1}}}}
  image:
    bases: [deployment, pod]
    at: container
    options: {tagged: {}, latest: {image: example.com/web}, always: {imagePullPolicy: Always}}
  old-account:
    bases: [cronjob]
    at: pod
    options: {unset: {}, alias: {serviceAccount: one}, other-alias: {serviceAccount: two}, name: {serviceAccountName: three}}
  template-labels:
    bases: [controller]
    at: spec.template.metadata
    options: {one: {}, two: {labels: {app: web, tier: front}}, other: {labels: {app: shop}}}
  job-size:
    bases: [job, cronjob]
    at: spec
    options: {unset: {}, suspended: {suspend: true}}
  job-count:
    bases: [job]
    at: spec
    options: {unset: {}, queue: {parallelism: 2}, counted: {parallelism: 2, completions: 1}, retries: {backoffLimit: 2}}
  exposure:
    bases: [service]
    at: spec
    options:
      unset: {}
      sticky: {sessionAffinity: ClientIP}
      outside: {externalIPs: [192.0.2.1]}
      ranges: {type: LoadBalancer, loadBalancerSourceRanges: [192.0.2.0/24]}
      class: {type: LoadBalancer, loadBalancerClass: example.com/lb, allocateLoadBalancerNodePorts: false}
      dual: {ipFamilyPolicy: PreferDualStack}
  exposed-by-hand:
    bases: [service]
    at: spec
    options: {inside: {type: ClusterIP}, node: {type: NodePort}, name: {type: ExternalName, externalName: a.example.com}}
    edits: {ranges: {type: LoadBalancer, loadBalancerSourceRanges: [192.0.2.0/24]}, local: {type: NodePort, externalTrafficPolicy: Local}}
  unnamed-ports:
    bases: [service]
    at: spec
    options: {unnamed: {ports: [{port: 80}]}, moved: {ports: [{port: 81, targetPort: 8080}]}, udp: {ports: [{port: 80, protocol: UDP}]}}
    edits: {by-hand: {ports: [{port: 82}]}}
  config-keys:
    bases: [config]
    at: ""
    options: {unset: {}, text: {data: {a: one}}, binary: {binaryData: {a: b25l}}, frozen: {data: {a: one}, immutable: true}}
    edits: {by-hand: {data: {a: two}}}
  secret-keys:
    bases: [secret]
    at: ""
    options: {unset: {}, text: {stringData: {a: one}}, other: {stringData: {b: two}}, mixed: {data: {a: dHdv}, stringData: {b: one}}}
  account-secrets:
    bases: [account]
    at: ""
    options: {unset: {}, one: {secrets: [{name: a}], imagePullSecrets: [{name: a}]}, two: {secrets: [{name: b}, {name: a}]}}
  finalizers:
    bases: [config, route]
    at: metadata
    options: {unset: {}, one: {finalizers: [example.com/a], labels: {a: b}}, two: {finalizers: [example.com/b, example.com/a]}}
  claim-source:
    bases: [claim]
    at: spec
    options:
      unset: {}
      source: {dataSource: {kind: PersistentVolumeClaim, name: a}}
      reference: {dataSourceRef: {kind: PersistentVolumeClaim, name: a}}
  backend:
    bases: [ingress]
    at: spec
    options:
      number: {defaultBackend: {service: {name: a, port: {number: 80}}}}
      name: {defaultBackend: {service: {name: a, port: {name: web}}}}
      resource: {defaultBackend: {resource: {kind: Bucket, name: a}}}
    edits:
      by-hand: {defaultBackend: {resource: {kind: Bucket, name: b}}}
      port: {defaultBackend: {service: {name: a, port: {name: other}}}}
  parameters:
    bases: [ingress-class]
    at: spec
    options:
      cluster: {parameters: {kind: P, name: a}}
      namespace: {parameters: {kind: P, name: a, scope: Namespace, namespace: a}}
      explicit: {parameters: {kind: P, name: a, scope: Cluster}}
    edits: {by-hand: {parameters: {kind: P, name: a, scope: Namespace, namespace: b}}}
  directions:
    bases: [network]
    at: spec
    options: {unset: {}, egress: {egress: [{ports: [{port: 53}]}]}, stated: {policyTypes: [Egress]}}
  behaviour:
    bases: [scaler]
    at: spec
    options:
      unset: {}
      down: {behavior: {scaleDown: {stabilizationWindowSeconds: 60}}}
      up: {behavior: {scaleUp: {selectPolicy: Min}}, minReplicas: 2}
      memory: {metrics: [{type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 1Gi}}}]}
  subjects:
    bases: [binding]
    at: ""
    options: {unset: {}, user: {subjects: [{kind: User, name: a}]}}
  target:
    bases: [route]
    at: spec
    options: {host: {target: {host: a}}, address: {target: {address: b}}}
    edits: {by-hand: {target: {host: c}}}
  retry:
    bases: [route]
    at: spec
    options: {fixed: {retry: {delay: 1}}, growing: {retry: {mode: Growing}}, empty: {retry: {}}}
    edits: {by-hand: {retry: {delay: 2}}}
  emptied:
    bases: [route]
    at: spec
    options:
      full: {limits: {rate: 1}, tags: [a, b], match: {a: b}, free: {a: {b: 1}, c: [1]}}
      less: {limits: {burst: 1}, tags: [b], match: {c: d}, free: {a: {d: 1}}}
      no-limits: {limits: {}}
      no-tags: {tags: []}
  recreate:
    bases: [deployment]
    at: spec
    options: {unset: {}, recreate: {strategy: {type: Recreate}}}
  scaled:
    bases: [statefulset]
    at: spec
    options: {two: {replicas: 2}}
    edits: {by-hand: {replicas: 4}}
  headless:
    bases: [service]
    at: spec
    options: {unset: {}, headless: {clusterIP: None}, node: {type: NodePort}}
  renumbered:
    bases: [service]
    at: spec
    options: {one: {}, twin: {ports: [{name: web, port: 80}, {name: quic, port: 80, protocol: UDP}]}}
    edits: {by-hand: {ports: [{name: web, port: 88}]}}
