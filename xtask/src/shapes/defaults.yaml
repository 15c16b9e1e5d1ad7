# What the server's SetDefaults_* functions fill in wherever a Go type stands, beyond the types' own +default markers.
# A default that depends on another field, or on the kind around the type, is in crates/server/src/defaults.
admissionregistration/v1.MatchResources: &match {matchPolicy: Equivalent, namespaceSelector: {}, objectSelector: {}}
admissionregistration/v1.MutatingWebhook:
  {<<: *match, failurePolicy: Fail, timeoutSeconds: 10, reinvocationPolicy: Never}
admissionregistration/v1.NamedRuleWithOperations: {scope: "*"}
admissionregistration/v1.RuleWithOperations: {scope: "*"}
admissionregistration/v1.ServiceReference: {port: 443}
admissionregistration/v1.ValidatingAdmissionPolicySpec: {failurePolicy: Fail}
admissionregistration/v1.ValidatingWebhook: {<<: *match, failurePolicy: Fail, timeoutSeconds: 10}
apiextensions/v1.CustomResourceDefinitionSpec: {conversion: {strategy: None}}
apiextensions/v1.ServiceReference: {port: 443}
apiregistration/v1.ServiceReference: {port: 443}
apps/v1.DaemonSetSpec: {revisionHistoryLimit: 10}
apps/v1.DaemonSetUpdateStrategy: {type: RollingUpdate}
apps/v1.DeploymentSpec: {replicas: 1, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
apps/v1.DeploymentStrategy: {type: RollingUpdate}
apps/v1.ReplicaSetSpec: {replicas: 1}
apps/v1.RollingUpdateDaemonSet: {maxSurge: 0, maxUnavailable: 1}
apps/v1.RollingUpdateDeployment: {maxSurge: 25%, maxUnavailable: 25%}
apps/v1.RollingUpdateStatefulSetStrategy: {partition: 0}
apps/v1.StatefulSetPersistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}
apps/v1.StatefulSetSpec:
  {replicas: 1, revisionHistoryLimit: 10, podManagementPolicy: OrderedReady, persistentVolumeClaimRetentionPolicy: {}}
apps/v1.StatefulSetUpdateStrategy: {type: RollingUpdate}
autoscaling/v1.HorizontalPodAutoscalerSpec: {minReplicas: 1}
autoscaling/v2.HorizontalPodAutoscalerSpec:
  minReplicas: 1
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}]
batch/v1.CronJobSpec: {concurrencyPolicy: Allow, suspend: false, successfulJobsHistoryLimit: 3, failedJobsHistoryLimit: 1}
batch/v1.PodFailurePolicyOnPodConditionsPattern: {status: "True"}
core/v1.AzureDiskVolumeSource: {cachingMode: ReadWrite, kind: Shared}
core/v1.ConfigMapVolumeSource: &mode {defaultMode: 420}
core/v1.Container: &container {terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File}
core/v1.DownwardAPIVolumeSource: *mode
core/v1.EndpointPort: {protocol: TCP}
core/v1.EphemeralContainer: *container
core/v1.HTTPGetAction: {path: /, scheme: HTTP}
core/v1.HostPathVolumeSource: {type: ""}
core/v1.NamespaceStatus: {phase: Active}
core/v1.ObjectFieldSelector: {apiVersion: v1}
core/v1.PersistentVolumeClaimSpec: {volumeMode: Filesystem}
core/v1.PersistentVolumeClaimStatus: {phase: Pending}
core/v1.PersistentVolumeStatus: {phase: Pending}
core/v1.PodSpec:
  dnsPolicy: ClusterFirst
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
core/v1.Probe: {timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3}
core/v1.ProjectedVolumeSource: *mode
core/v1.ResourceFieldSelector: {divisor: "0"}
core/v1.Secret: {type: Opaque}
core/v1.SecretVolumeSource: *mode
core/v1.ServiceAccountTokenProjection: {expirationSeconds: 3600}
core/v1.ServiceSpec: {type: ClusterIP, sessionAffinity: None}
discovery/v1.EndpointPort: {name: "", protocol: TCP}
flowcontrol/v1.ExemptPriorityLevelConfiguration: {nominalConcurrencyShares: 0, lendablePercent: 0}
flowcontrol/v1.FlowSchemaSpec: {matchingPrecedence: 1000}
flowcontrol/v1.LimitedPriorityLevelConfiguration: {nominalConcurrencyShares: 30, lendablePercent: 0}
flowcontrol/v1.QueuingConfiguration: {handSize: 8, queues: 64, queueLengthLimit: 50}
networking/v1.IngressClassParametersReference: {scope: Cluster}
networking/v1.NetworkPolicyPort: {protocol: TCP}
rbac/v1.RoleRef: {apiGroup: rbac.authorization.k8s.io}
resource/v1.DeviceSubRequest: {allocationMode: ExactCount}
resource/v1.ExactDeviceRequest: {allocationMode: ExactCount}
scheduling/v1.PriorityClass: {preemptionPolicy: PreemptLowerPriority}
storage/v1.CSIDriverSpec:
  attachRequired: true
  podInfoOnMount: false
  storageCapacity: false
  requiresRepublish: false
  seLinuxMount: false
  fsGroupPolicy: ReadWriteOnceWithFSType
  volumeLifecycleModes: [Persistent]
storage/v1.StorageClass: {reclaimPolicy: Delete, volumeBindingMode: Immediate}
