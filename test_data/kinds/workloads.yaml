- object:
    apiVersion: apps/v1
    kind: Deployment
    spec: &selecting
      selector: {matchLabels: {app: a}}
      template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}
  status: {collisionCount: 2}
  cases:
    - {set: &reselect {/spec/selector/matchLabels/app: b, /spec/template/metadata/labels/app: b},
       refused: [/spec/selector/matchLabels/app], remedy: new name}
    - {set: {/status/replicas: 2}, dropped: [/status/replicas], remedy: status subresource}
    - {via: status, set: {/metadata/labels/a: b}, dropped: [/metadata/labels/a], remedy: main endpoint}
    - {via: status, set: {/status/collisionCount: 1}, refused: [/status/collisionCount]}
    - {via: status, set: {/status/terminatingReplicas: 1}, dropped: [/status/terminatingReplicas]}
- object: {apiVersion: apps/v1, kind: ReplicaSet, spec: *selecting}
  cases:
    - {set: *reselect, refused: [/spec/selector/matchLabels/app], remedy: with its pods}
    - {via: status, set: {/spec/replicas: 5}, dropped: [/spec/replicas], remedy: main endpoint}
- object: {apiVersion: apps/v1, kind: DaemonSet, spec: *selecting}
  cases:
    - {set: *reselect, refused: [/spec/selector/matchLabels/app], remedy: with its pods}
    - {set: {/spec/minReadySeconds: 5}}
- object:
    apiVersion: apps/v1
    kind: StatefulSet
    spec:
      <<: *selecting
      serviceName: a
      updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 0}}
      volumeClaimTemplates:
        - {metadata: {name: data}, spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  cases:
    - {set: *reselect, refused: [/spec/selector/matchLabels/app], remedy: with its pods}
    - {set: {/spec/serviceName: b}, refused: [/spec/serviceName], remedy: then delete each pod}
    - {set: {/spec/volumeClaimTemplates/0/metadata/labels/a: b}, refused: [/spec/volumeClaimTemplates/0/metadata/labels/a], remedy: --cascade=orphan}
    - {set: {/spec/volumeClaimTemplates/-: {metadata: {name: logs}, spec: *claim}}, refused: [/spec/volumeClaimTemplates/1], remedy: then delete each pod}
    - set: {/spec/volumeClaimTemplates/0/spec/resources/requests/storage: 2Gi}
      refused: [/spec/volumeClaimTemplates/0/spec/resources/requests/storage]
      remedy: Resize each claim
    - {set: {/spec/volumeClaimTemplates/0/spec/storageClassName: fast}, refused: [/spec/volumeClaimTemplates/0/spec/storageClassName], remedy: existing claims}
    # A chart's version in every label: no finding may advise orphaning.
    - set: {<<: *reselect, /spec/volumeClaimTemplates/0/metadata/labels/app: b}
      refused: [/spec/selector/matchLabels/app, /spec/volumeClaimTemplates/0/metadata/labels/app]
      remedy: with its pods
    - {set: &surge {/spec/updateStrategy/rollingUpdate/maxUnavailable: 2}, dropped: [/spec/updateStrategy/rollingUpdate/maxUnavailable]}
    - {version: "1.37", set: *surge}
- object:
    apiVersion: apps/v1
    kind: StatefulSet
    spec: {<<: *selecting, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}
  cases:
    - {set: *reselect, refused: [/spec/selector/matchLabels/app], remedy: Retain}
- object:
    apiVersion: v1
    kind: ReplicationController
    spec: {selector: {app: a}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}}
  cases:
    - {set: {/spec/selector/app: b, /spec/template/metadata/labels/app: b}}
    - {set: {/status/replicas: 2}, dropped: [/status/replicas], remedy: status subresource}
- object: {apiVersion: apps/v1, kind: ControllerRevision, revision: 1, data: {a: b}}
  cases:
    - {set: {/data/a: c}, refused: [/data/a]}
    - {set: {/revision: 2}}
- object:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    spec: &scaling {minReplicas: 2, maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}
  cases:
    - {set: {/spec/behavior/scaleUp/tolerance: 50m}, dropped: [/spec/behavior/scaleUp/tolerance]}
    - {via: status, set: {/spec/maxReplicas: 9}, dropped: [/spec/maxReplicas], remedy: main endpoint}
- object: {apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, spec: {<<: *scaling, targetCPUUtilizationPercentage: 50}}
  cases:
    # What the server makes of a status write without a spec.
    - {via: status, set: {/spec: {minReplicas: 1, maxReplicas: 0, targetCPUUtilizationPercentage: 80, scaleTargetRef: {kind: "", name: ""}}}, unmeant: true}
    - {via: status, set: {/spec: null, /status/currentReplicas: 1}, unmeant: true}
    - {via: status, set: {/spec/targetCPUUtilizationPercentage: 80}, dropped: [/spec/targetCPUUtilizationPercentage], remedy: main endpoint}
- object: {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {minAvailable: 1, selector: {matchLabels: {app: a}}}}
  cases:
    - {set: {/spec/selector/matchLabels/app: b}}
    - {set: {/status/expectedPods: 2}, dropped: [/status/expectedPods], remedy: status subresource}
- object:
    apiVersion: batch/v1
    kind: Job
    spec: &job {completions: 2, template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}
  status: {failed: 2}
  cases:
    - {set: {/spec/template/spec/containers/0/image: b}, refused: [/spec/template/spec/containers/0/image], remedy: delete this one}
    - {set: {/spec/completions: 3}, refused: [/spec/completions], remedy: delete this one}
    - {via: status, set: {/status/failed: 1}, refused: [/status/failed]}
    - {create: true, version: "1.37", set: {/spec/scheduling/schedulingPolicy/gang/minCount: 1}, dropped: [/spec/scheduling]}
- object: {apiVersion: batch/v1, kind: CronJob, spec: {schedule: "@daily", jobTemplate: {spec: *job}}}
  cases:
    - {set: {/spec/jobTemplate/spec/template/spec/containers/0/image: b}}
    - {set: {/spec/jobTemplate/spec/template/spec/hostnameOverride: x}, dropped: [/spec/jobTemplate/spec/template/spec/hostnameOverride]}
