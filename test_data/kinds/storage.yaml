- object:
    apiVersion: v1
    kind: PersistentVolumeClaim
    spec: {accessModes: [ReadWriteOnce], storageClassName: a, volumeName: a, resources: {requests: {storage: 5Gi}}}
  status: {phase: Bound, capacity: {storage: 5Gi}}
  cases:
    - {set: {/spec/storageClassName: b}, refused: [/spec/storageClassName], remedy: create a new claim}
    - {set: {/spec/resources/requests/storage: 2Gi}, refused: [/spec/resources/requests/storage], remedy: new claim}
    - {set: {/spec/volumeName: null}, refused: [/spec/volumeName]}
    - {create: true, set: {/spec/dataSource: {apiGroup: example.com, kind: Backup, name: a}}, dropped: [/spec/dataSource]}
    - {create: true, set: {/spec/dataSourceRef: {apiGroup: example.com, kind: Backup, name: a}}}
    - {via: status, version: "1.37", set: {/status/healthStatus/lastTransitionTime: "2030-01-01T00:00:00Z"}, dropped: [/status/healthStatus]}
- object:
    apiVersion: v1
    kind: PersistentVolume
    spec: &volume
      accessModes: [ReadWriteOnce]
      capacity: {storage: 1Gi}
      local: {path: /a}
      nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: In, values: [a]}]}]}}
  cases:
    - {set: {/spec/local/path: /b}, refused: [/spec/local/path], remedy: delete the volume and create it again}
    - set: &move {/spec/nodeAffinity/required/nodeSelectorTerms/0/matchExpressions/0/values/0: b}
      refused: [/spec/nodeAffinity/required/nodeSelectorTerms/0/matchExpressions/0/values/0]
    # A later release may turn on the gate that allows it.
    - {version: unset, set: *move, refused: [/spec/nodeAffinity/required/nodeSelectorTerms/0/matchExpressions/0/values/0], remedy: unless MutablePVNodeAffinity is on}
    - {version: unset, set: {/spec/local/path: /b}, refused: [/spec/local/path]}
- object: {apiVersion: v1, kind: PersistentVolume, spec: {<<: *volume, claimRef: {namespace: default, name: a}}}
  cases:
    - {set: {/spec/local/path: /b}, refused: [/spec/local/path], remedy: the claim and the volume}
- object: {apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/a, parameters: {a: b}}
  cases:
    - {set: {/parameters/a: c}, refused: [/parameters/a], remedy: create it again}
    - {set: {/allowVolumeExpansion: true}}
- object: {apiVersion: storage.k8s.io/v1, kind: VolumeAttributesClass, driverName: a.example.com, parameters: {a: b}}
  cases:
    - {set: {/parameters/a: c}, refused: [/parameters/a], remedy: new name}
- object: {apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {attachRequired: true}}
  cases:
    - {set: {/spec/attachRequired: false}, refused: [/spec/attachRequired], remedy: create it again}
    - {set: {/spec/nodeAllocatableUpdatePeriodSeconds: 60}, dropped: [/spec/nodeAllocatableUpdatePeriodSeconds]}
    - {version: "1.36", set: {/spec/preventPodSchedulingIfMissing: true}, dropped: [/spec/preventPodSchedulingIfMissing]}
    - {version: "1.37", set: {/spec/preventPodSchedulingIfMissing: true}}
- object: {apiVersion: storage.k8s.io/v1, kind: CSINode, spec: {drivers: [{name: a.example.com, nodeID: a}]}}
  cases:
    - {set: {/spec/drivers/0/nodeID: b}, refused: [/spec/drivers/0/nodeID]}
    - {set: {/spec/drivers: []}}
    - {version: "1.37", set: {/status/storageHealth: [{name: a.example.com}]}, dropped: [/status/storageHealth]}
- object: {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, storageClassName: a}
  cases:
    - {set: {/storageClassName: b}, refused: [/storageClassName], remedy: create it again}
- object: {apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, spec: {attacher: a.example.com, nodeName: a, source: {persistentVolumeName: a}}}
  cases:
    - {set: {/spec/nodeName: b}, refused: [/spec/nodeName], remedy: detaches}
    - {via: status, set: {/status/attachError: {message: a, errorCode: 8}}, dropped: [/status/attachError/errorCode]}
