# The fields whose feature gates are off by default in the server that the tests run. A second server has them on.
- apiVersion: v1
  kind: Pod
  metadata: {name: a}
  spec:
    serviceAccountName: a
    hostnameOverride: other.example
    securityContext: {seLinuxChangePolicy: MountOption}
    volumes:
      - {name: files, emptyDir: {}}
      - {name: data, image: {reference: example.com/data:1, pullPolicy: Always}}
      - name: keys
        projected:
          sources:
            - clusterTrustBundle: {signerName: example.com/a, labelSelector: {}, optional: true, path: roots}
            - clusterTrustBundle: {name: "example.com:a:root", path: root}
            - podCertificate:
                {signerName: example.com/a, keyType: ED25519, maxExpirationSeconds: 3600, credentialBundlePath: both, keyPath: key,
                 certificateChainPath: chain}
    containers:
      - name: app
        image: a
        restartPolicy: Never
        restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [42]}}]
        env: [{name: A, valueFrom: {fileKeyRef: {volumeName: files, path: a.env, key: A, optional: true}}}]
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: shop}
  spec:
    updateStrategy: {rollingUpdate: {maxUnavailable: 50%}}
    selector: {matchLabels: {app: shop}}
    template: {metadata: {labels: {app: shop}}, spec: {containers: [{name: app, image: a}]}}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: {name: shop}
  spec:
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}
    minReplicas: 0
    maxReplicas: 3
    metrics: [{type: External, external: {metric: {name: queue}, target: {type: Value, value: "5"}}}]
    behavior: {scaleUp: {tolerance: 50m}}
- {apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: disk.example.com}, spec: {nodeAllocatableUpdatePeriodSeconds: 10}}
- {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: a}, spec: {extendedResourceName: example.com/gpu}}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {name: a}
  spec:
    devices:
      requests:
        - name: gpu
          exactly:
            {deviceClassName: a, capacity: {requests: {memory: 1Gi}},
             tolerations: [{key: a, operator: Equal, value: b, effect: NoExecute, tolerationSeconds: 5}]}
      constraints: [{distinctAttribute: example.com/numa}]
