- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: a}
  spec:
    capacity: {storage: 1Gi}
    accessModes: [ReadWriteOnce, ReadOnlyMany]
    storageClassName: fast
    volumeAttributesClassName: gold
    volumeMode: Block
    mountOptions: [ro]
    claimRef: {apiVersion: v1, kind: PersistentVolumeClaim, name: a, namespace: a, uid: "1", resourceVersion: "1", fieldPath: a}
    csi:
      {driver: disk.example.com, volumeHandle: a, fsType: ext4, readOnly: true, volumeAttributes: {a: b},
       controllerExpandSecretRef: &secret {name: a, namespace: a}, controllerPublishSecretRef: *secret, nodeExpandSecretRef: *secret,
       nodePublishSecretRef: *secret, nodeStageSecretRef: *secret}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: a}
  spec:
    capacity: {storage: 1Gi}
    accessModes: [ReadWriteOncePod]
    local: {path: /mnt/a, fsType: ext4}
    nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [a]}]}]}}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: a}
  spec:
    accessModes: [ReadWriteMany]
    resources: {requests: {storage: 1Gi}, limits: {storage: 2Gi}}
    storageClassName: fast
    volumeAttributesClassName: gold
    volumeMode: Filesystem
    volumeName: a
    selector: {matchLabels: {a: b}}
    dataSource: &snapshot {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: a}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: a}
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, dataSource: *snapshot, dataSourceRef: *snapshot}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: a}
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, dataSourceRef: {<<: *snapshot, namespace: other}}
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: {name: fast}
  provisioner: example.com/Disk
  parameters: {type: ssd}
  reclaimPolicy: Retain
  mountOptions: [ro]
  allowVolumeExpansion: true
  volumeBindingMode: WaitForFirstConsumer
  allowedTopologies:
    - matchLabelExpressions: [{key: zone, values: [a, b]}, {key: rack, values: [a]}]
    - matchLabelExpressions: [{key: zone, values: [c]}]
- {apiVersion: storage.k8s.io/v1, kind: VolumeAttributesClass, metadata: {name: gold}, driverName: disk.example.com, parameters: {iops: "500"}}
- apiVersion: storage.k8s.io/v1
  kind: CSIDriver
  metadata: {name: disk.example.com}
  spec:
    {attachRequired: true, podInfoOnMount: true, storageCapacity: true, requiresRepublish: true, seLinuxMount: true,
     fsGroupPolicy: File, volumeLifecycleModes: [Persistent, Ephemeral], nodeAllocatableUpdatePeriodSeconds: 10,
     tokenRequests: [{audience: a, expirationSeconds: 600}, {audience: b}]}
- apiVersion: storage.k8s.io/v1
  kind: CSINode
  metadata: {name: a}
  spec: {drivers: [{name: disk.example.com, nodeID: a, topologyKeys: [example.com/zone], allocatable: {count: 8}}]}
- apiVersion: storage.k8s.io/v1
  kind: CSIStorageCapacity
  metadata: {name: a}
  storageClassName: fast
  capacity: 1Ti
  maximumVolumeSize: 1Gi
  nodeTopology: {matchLabels: {zone: a}}
- apiVersion: storage.k8s.io/v1
  kind: VolumeAttachment
  metadata: {name: a}
  spec: {attacher: disk.example.com, nodeName: a, source: {persistentVolumeName: a}}
- apiVersion: storage.k8s.io/v1
  kind: VolumeAttachment
  metadata: {name: a}
  spec:
    attacher: disk.example.com
    nodeName: a
    source: {inlineVolumeSpec: {accessModes: [ReadWriteOnce], csi: {driver: disk.example.com, volumeHandle: a}}}
