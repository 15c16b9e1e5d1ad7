# Warns, logs and counts what enforcing would deny. In monitor mode it can neither block nor change a write.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: write-guard-advise
spec:
  module: registry.example.com/write-guard:v0.1.0
  mode: monitor
  # Only the mutating phase sees doomed updates and values sent to the wrong endpoint.
  mutating: true
  failurePolicy: Ignore
  timeoutSeconds: 2
  backgroundAudit: false
  settings:
    preset: enforce
    rules:
      # Monitor mode drops a patch, so a repair would claim what it did not do.
      status-overwrites-metadata: deny
      # The preset only warns of these, and the metrics count only denials.
      breaking-crd: deny
      clashing-fields: deny
      kept-value: deny
    overrides:
      # Named under `rules`, erased-value would cover every field and writer, and controllers remove others' fields all
      # day. This keeps to its default scope; an erased finalizer stays a warning.
      - match: {users: ["system:serviceaccount:*"], paths: [status]}
        rules: {erased-value: deny}
      - match: {users: ["system:serviceaccount:kube-system:*"]}
        rules: {erased-value: "off"}
  contextAwareResources:
    - apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
  rules:
    - apiGroups: ["*"]
      apiVersions: ["*"]
      resources: ["*", "*/status"]
      operations: [CREATE, UPDATE]
    - apiGroups: ["", certificates.k8s.io]
      apiVersions: [v1]
      resources: [pods/resize, pods/ephemeralcontainers, namespaces/finalize, certificatesigningrequests/approval]
      operations: [UPDATE]
  namespaceSelector:
    # Kubewarden drops matchLabels when it adds its own namespace here.
    matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system]}
  matchConditions:
    - name: not-large-or-chatty
      expression: >-
        !(request.resource.group == '' && request.resource.resource in ['secrets', 'configmaps', 'events', 'endpoints'])
        && !(request.resource.group in ['coordination.k8s.io', 'discovery.k8s.io', 'events.k8s.io',
        'authentication.k8s.io', 'authorization.k8s.io'])
    # Nobody can mend what Kubernetes itself writes. Its accounts are listed by name, because add-ons in kube-system have
    # accounts there too. Nodes stay in, as a virtual kubelet is one.
    - name: not-the-control-plane
      expression: >-
        !(request.userInfo.username in ['system:apiserver', 'system:kube-controller-manager', 'system:kube-scheduler'])
        && !(request.userInfo.username.startsWith('system:serviceaccount:kube-system:')
        && request.userInfo.username.split(':')[3] in [
        'attachdetach-controller', 'certificate-controller', 'clusterrole-aggregation-controller',
        'cronjob-controller', 'daemon-set-controller', 'deployment-controller', 'disruption-controller',
        'endpoint-controller', 'endpointslice-controller', 'endpointslicemirroring-controller',
        'ephemeral-volume-controller', 'expand-controller', 'generic-garbage-collector', 'horizontal-pod-autoscaler',
        'job-controller', 'legacy-service-account-token-cleaner', 'namespace-controller', 'node-controller',
        'persistent-volume-binder', 'pod-garbage-collector', 'pv-protection-controller', 'pvc-protection-controller',
        'replicaset-controller', 'replication-controller', 'resource-claim-controller', 'resourcequota-controller',
        'root-ca-cert-publisher', 'route-controller', 'selinux-warning-controller', 'service-account-controller',
        'service-cidrs-controller', 'service-controller', 'statefulset-controller', 'ttl-after-finished-controller',
        'ttl-controller', 'validatingadmissionpolicy-status-controller',
        'volumeattributesclass-protection-controller'])
