- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: shop}
  spec:
    replicas: 2
    paused: true
    minReadySeconds: 5
    progressDeadlineSeconds: 60
    revisionHistoryLimit: 3
    strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
    selector: {matchLabels: {app: shop}, matchExpressions: [{key: canary, operator: DoesNotExist}]}
    template: &template
      metadata: {labels: {app: shop}}
      spec: {containers: &app [{name: app, image: a}]}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: shop}
  spec: {minReadySeconds: 5, strategy: {type: Recreate}, selector: &selector {matchLabels: {app: shop}}, template: *template}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: shop}
  spec: {replicas: 1, minReadySeconds: 1, selector: *selector, template: *template}
- apiVersion: v1
  kind: ReplicationController
  metadata: {name: shop}
  spec: {replicas: 1, minReadySeconds: 1, selector: {app: shop}, template: *template}
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: shop}
  spec:
    minReadySeconds: 1
    revisionHistoryLimit: 3
    updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0%}}
    selector: *selector
    template: *template
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: shop}
  spec:
    replicas: 3
    serviceName: shop
    minReadySeconds: 1
    revisionHistoryLimit: 3
    ordinals: {start: 1}
    podManagementPolicy: Parallel
    persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Retain}
    updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1, maxUnavailable: 50%}}
    selector: *selector
    template:
      metadata: {labels: {app: shop}, annotations: {container.apparmor.security.beta.kubernetes.io/app: runtime/default}}
      spec:
        containers: [{name: app, image: a, volumeMounts: [{name: files, mountPath: /a}], volumeDevices: [{name: disk, devicePath: /dev/a}]}]
    volumeClaimTemplates:
      - {metadata: {name: files, labels: {a: b}}, spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
      - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: disk}, spec: *claim}
- {apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: shop}, revision: 1, data: {a: b}}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: sweep}
  spec:
    parallelism: 2
    completions: 6
    completionMode: Indexed
    backoffLimitPerIndex: 1
    maxFailedIndexes: 3
    podReplacementPolicy: Failed
    podFailurePolicy:
      rules:
        - {action: FailIndex, onExitCodes: {containerName: app, operator: In, values: [1, 42]}}
        - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
    successPolicy: {rules: [{succeededIndexes: "0,2-4", succeededCount: 2}, {succeededCount: 5}]}
    template: &once {spec: {restartPolicy: Never, containers: *app}}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: sweep}
  spec:
    activeDeadlineSeconds: 60
    backoffLimit: 2
    ttlSecondsAfterFinished: 60
    suspend: true
    managedBy: example.com/queue
    manualSelector: true
    selector: *selector
    template: {metadata: {labels: {app: shop}}, spec: {restartPolicy: OnFailure, containers: *app}}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: sweep}
  spec: {template: {<<: *once, metadata: {labels: {job-name: sweep}}}}
- apiVersion: batch/v1
  kind: CronJob
  metadata: {name: sweep}
  spec:
    schedule: 0-30/5 23 1,31 jan-DEC 6
    timeZone: Europe/Berlin
    concurrencyPolicy: Forbid
    suspend: true
    startingDeadlineSeconds: 60
    successfulJobsHistoryLimit: 1
    failedJobsHistoryLimit: 1
    jobTemplate: {metadata: {labels: {a: b}}, spec: {template: *once}}
- apiVersion: batch/v1
  kind: CronJob
  metadata: {name: sweep}
  spec: {schedule: "@every 1h30m", jobTemplate: {spec: {completionMode: Indexed, completions: 2, template: *once}}}
- apiVersion: autoscaling/v1
  kind: HorizontalPodAutoscaler
  metadata: {name: shop}
  spec: {scaleTargetRef: &target {apiVersion: apps/v1, kind: Deployment, name: shop}, minReplicas: 2, maxReplicas: 3, targetCPUUtilizationPercentage: 80}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: {name: shop}
  spec:
    scaleTargetRef: *target
    minReplicas: 2
    maxReplicas: 3
    metrics:
      - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}
      - {type: ContainerResource, containerResource: {name: memory, container: app, target: {type: AverageValue, averageValue: 1Gi}}}
    behavior:
      scaleUp: {selectPolicy: Min, stabilizationWindowSeconds: 60, tolerance: 50m, policies: [{type: Pods, value: 2, periodSeconds: 60}]}
      scaleDown: {selectPolicy: Disabled}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: {name: shop}
  spec:
    scaleTargetRef: {apiVersion: v1, kind: ReplicationController, name: shop}
    maxReplicas: 3
    metrics:
      - {type: Pods, pods: {metric: {name: requests, selector: *selector}, target: {type: AverageValue, averageValue: "5"}}}
      - {type: External, external: {metric: {name: queue}, target: {type: Value, value: "5"}}}
      - type: Object
        object: {describedObject: {apiVersion: v1, kind: Service, name: shop}, metric: {name: hits}, target: {type: Value, value: 1k}}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: shop}
  spec: {minAvailable: 1, selector: *selector, unhealthyPodEvictionPolicy: AlwaysAllow}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: shop}, spec: {maxUnavailable: 100%}}
