# Each volume plug-in, in a pod and as a PersistentVolume.
- &template
  apiVersion: v1
  kind: PodTemplate
  metadata: {name: a}
  template:
    spec:
      containers: &app [{name: app, image: a}]
      volumes:
        - {name: a, csi: {driver: disk.example.com, fsType: ext4, readOnly: true, volumeAttributes: {a: b}, nodePublishSecretRef: {name: a}}}
        - {name: b, gitRepo: {repository: a, revision: a, directory: a}}
        - {name: c, fc: {wwids: [a]}}
        - {name: d, flocker: {datasetUUID: a}}
- <<: *template
  template:
    spec:
      containers: *app
      volumes:
        - name: a
          awsElasticBlockStore: {volumeID: a, fsType: ext4, partition: 1, readOnly: true}
        - name: b
          azureDisk: {diskName: a, diskURI: /subscriptions/a, kind: Managed, cachingMode: None, fsType: ext4, readOnly: true}
        - name: c
          azureFile: {secretName: a, shareName: a, readOnly: true}
        - name: d
          cephfs: {monitors: [a], path: /a, user: a, secretFile: /a, readOnly: true, secretRef: {name: a}}
        - name: e
          cinder: {volumeID: a, fsType: ext4, readOnly: true, secretRef: {name: a}}
- <<: *template
  template:
    spec:
      containers: *app
      volumes:
        - name: a
          fc: {targetWWNs: [a], lun: 1, fsType: ext4, readOnly: true}
        - name: b
          flexVolume: {driver: a, fsType: ext4, readOnly: true, options: {example.com/a: b}, secretRef: {name: a}}
        - name: c
          flocker: {datasetName: a}
        - name: d
          gcePersistentDisk: {pdName: a, fsType: ext4, partition: 1, readOnly: true}
        - name: e
          glusterfs: {endpoints: a, path: a, readOnly: true}
- <<: *template
  template:
    spec:
      containers: *app
      volumes:
        - name: a
          iscsi:
            {targetPortal: "192.0.2.1:3260", portals: [a], iqn: "iqn.2030-01.com.example:disk", initiatorName: eui.0123456789abcdef, lun: 1,
             iscsiInterface: default, fsType: ext4, readOnly: true, chapAuthDiscovery: true, chapAuthSession: true, secretRef: {name: a}}
        - name: b
          nfs: {server: a, path: /a, readOnly: true}
        - name: c
          photonPersistentDisk: {pdID: a, fsType: ext4}
        - name: d
          portworxVolume: {volumeID: a, fsType: ext4, readOnly: true}
        - name: e
          quobyte: {registry: "a:1,b:2", volume: a, user: a, group: a, tenant: a, readOnly: true}
- <<: *template
  template:
    spec:
      containers: *app
      volumes:
        - name: a
          rbd: {monitors: [a], image: a, pool: a, user: a, keyring: /a, fsType: ext4, readOnly: true, secretRef: {name: a}}
        - name: b
          scaleIO:
            {gateway: a, system: a, volumeName: a, protectionDomain: a, storagePool: a, storageMode: ThinProvisioned, sslEnabled: true,
             fsType: ext4, readOnly: true, secretRef: {name: a}}
        - name: c
          storageos: {volumeName: a, volumeNamespace: a, fsType: ext4, readOnly: true, secretRef: {name: a}}
        - name: d
          vsphereVolume: {volumePath: a, fsType: ext4, storagePolicyID: a, storagePolicyName: a}
- &volume
  apiVersion: v1
  kind: PersistentVolume
  metadata: {name: a}
  spec:
    <<: &size {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce]}
    hostPath: {path: /a, type: Directory}
    persistentVolumeReclaimPolicy: Recycle
- <<: *volume
  spec:
    <<: *size
    awsElasticBlockStore: {volumeID: a, fsType: ext4, partition: 1, readOnly: true}
- <<: *volume
  spec:
    <<: *size
    azureDisk: {diskName: a, diskURI: /subscriptions/a, kind: Managed, cachingMode: None, fsType: ext4, readOnly: true}
- <<: *volume
  spec:
    <<: *size
    azureFile: {secretName: a, shareName: a, readOnly: true, secretNamespace: a}
- <<: *volume
  spec:
    <<: *size
    cephfs: {monitors: [a], path: /a, user: a, secretFile: /a, readOnly: true, secretRef: {name: a, namespace: a}}
- <<: *volume
  spec:
    <<: *size
    cinder: {volumeID: a, fsType: ext4, readOnly: true, secretRef: {name: a, namespace: a}}
- <<: *volume
  spec:
    <<: *size
    fc: {targetWWNs: [a], lun: 1, fsType: ext4, readOnly: true}
- <<: *volume
  spec:
    <<: *size
    flexVolume: {driver: a, fsType: ext4, readOnly: true, options: {example.com/a: b}, secretRef: {name: a, namespace: a}}
- <<: *volume
  spec:
    <<: *size
    flocker: {datasetName: a}
- <<: *volume
  spec:
    <<: *size
    gcePersistentDisk: {pdName: a, fsType: ext4, partition: 1, readOnly: true}
- <<: *volume
  spec:
    <<: *size
    glusterfs: {endpoints: a, path: a, readOnly: true, endpointsNamespace: a}
- <<: *volume
  spec:
    <<: *size
    iscsi:
      {targetPortal: "192.0.2.1:3260", portals: [a], iqn: "iqn.2030-01.com.example:disk", initiatorName: eui.0123456789abcdef, lun: 1,
       iscsiInterface: default, fsType: ext4, readOnly: true, chapAuthDiscovery: true, chapAuthSession: true, secretRef: {name: a, namespace: a}}
- <<: *volume
  spec:
    <<: *size
    nfs: {server: a, path: /a, readOnly: true}
- <<: *volume
  spec:
    <<: *size
    photonPersistentDisk: {pdID: a, fsType: ext4}
- <<: *volume
  spec:
    <<: *size
    portworxVolume: {volumeID: a, fsType: ext4, readOnly: true}
- <<: *volume
  spec:
    <<: *size
    quobyte: {registry: "a:1,b:2", volume: a, user: a, group: a, tenant: a, readOnly: true}
- <<: *volume
  spec:
    <<: *size
    rbd: {monitors: [a], image: a, pool: a, user: a, keyring: /a, fsType: ext4, readOnly: true, secretRef: {name: a, namespace: a}}
- <<: *volume
  spec:
    <<: *size
    scaleIO:
      {gateway: a, system: a, volumeName: a, protectionDomain: a, storagePool: a, storageMode: ThinProvisioned, sslEnabled: true,
       fsType: ext4, readOnly: true, secretRef: {name: a, namespace: a}}
- <<: *volume
  spec:
    <<: *size
    storageos: {volumeName: a, volumeNamespace: a, fsType: ext4, readOnly: true, secretRef: {name: a, namespace: a}}
- <<: *volume
  spec:
    <<: *size
    vsphereVolume: {volumePath: a, fsType: ext4, storagePolicyID: a, storagePolicyName: a}
