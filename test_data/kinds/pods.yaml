- object:
    apiVersion: v1
    kind: Pod
    spec:
      restartPolicy: Never
      tolerations: [{key: a, operator: Exists}]
      initContainers: [{name: init, image: a}]
      containers:
        - {name: app, image: "a:1", resources: {requests: {cpu: "1", memory: 1Gi}, limits: {memory: 2Gi}}}
  status: {qosClass: Burstable}
  cases:
    - {set: {/spec/containers/0/image: "a:2"}}
    - {set: {/spec/hostname: x}, refused: [/spec/hostname], remedy: replace the pod}
    - {set: {/spec/tolerations/0: null}, refused: [/spec/tolerations/0]}
    - {set: {/spec/containers/0/resources/requests/cpu: "2"}, refused: [/spec/containers/0/resources/requests/cpu], remedy: resize subresource}
    - {set: {/spec/containers/0/resources/requests/ephemeral-storage: 1Gi}, refused: [/spec/containers/0/resources/requests/ephemeral-storage], remedy: replace the pod}
    - {set: {/spec/initContainers/0/resources/requests/cpu: "1"}, refused: [/spec/initContainers/0/resources/requests/cpu], remedy: replace the pod}
    - {set: {/spec/containers/0/resources/limits: {cpu: "1", memory: 2Gi}}, refused: [/spec/containers/0/resources/limits/cpu], remedy: resize subresource}
    - {set: {/spec/ephemeralContainers: [{name: debug, image: a}]}, refused: [/spec/ephemeralContainers], remedy: ephemeralcontainers subresource}
    - {set: {/status/message: x}, dropped: [/status/message], remedy: status subresource}
    - {via: status, set: {/spec/activeDeadlineSeconds: 9}, dropped: [/spec/activeDeadlineSeconds], remedy: main endpoint}
    - {via: status, set: {/status/qosClass: Guaranteed}, refused: [/status/qosClass]}
    - {via: resize, set: {/spec/containers/0/image: "a:2"}, dropped: [/spec/containers/0/image], remedy: main endpoint}
    - {via: resize, set: {/spec/containers/0/resources/requests/cpu: "2"}}
    - via: status
      set: {/status/initContainerStatuses: [{name: init, allocatedResourcesStatus: [{name: "claim:a"}]}]}
      dropped: [/status/initContainerStatuses/0/allocatedResourcesStatus]
    - {create: true, set: {/spec/containers/0/lifecycle/stopSignal: SIGHUP}, dropped: [/spec/containers/0/lifecycle/stopSignal]}
    - {create: true, set: {/spec/initContainers/0/restartPolicy: Never}, dropped: [/spec/initContainers/0/restartPolicy]}
    - {create: true, set: {/spec/initContainers/0/restartPolicy: Always}}
    - {create: true, set: &bundle {/spec/volumes: [{name: v, projected: {sources: [{clusterTrustBundle: {name: b, path: p}}]}}]},
       dropped: [/spec/volumes/0/projected/sources/0/clusterTrustBundle]}
    - {create: true, version: "1.37", set: *bundle}
    - {create: true, version: unset, set: *bundle}
    - {create: true, version: "1.37", set: {/spec/containers/0/lifecycle/stopSignal: SIGHUP}, dropped: [/spec/containers/0/lifecycle/stopSignal]}
    # A later release may turn its gate on.
    - {create: true, version: unset, set: {/spec/containers/0/lifecycle/stopSignal: SIGHUP}}
    - {create: true, version: "1.37", set: {/spec/volumes: [{name: v, emptyDir: {mode: 448}}]}, dropped: [/spec/volumes/0/emptyDir/mode]}
    - {create: true, version: "1.37", set: {/spec/volumes: [{name: v, secret: {defaultUser: 7}}]}, dropped: [/spec/volumes/0/secret/defaultUser]}
    - {create: true, version: "1.37", set: {/spec/containers/0/readinessProbe/grpc/mode: TLS}, dropped: [/spec/containers/0/readinessProbe/grpc/mode]}
    - {via: status, version: "1.32", set: {/status/containerStatuses: [{name: app, allocatedResourcesStatus: [{name: a}]}]}}
    - {create: true, version: "1.32", set: {/spec/hostUsers: false}, dropped: [/spec/hostUsers]}
    - {create: true, version: "1.32", set: {/spec/containers/0/securityContext/procMount: Unmasked}, dropped: [/spec/containers/0/securityContext/procMount]}
    - {create: true, version: "1.32", set: {/spec/containers/0/securityContext/procMount: Default}}
- object:
    apiVersion: v1
    kind: Pod
    spec: {containers: [{name: app, image: a}], resources: {limits: {cpu: "1"}, requests: {cpu: "1"}}}
  cases:
    - {set: {/spec/resources: null}, refused: [/spec/resources/limits/cpu, /spec/resources/requests/cpu]}
    - {version: "1.37", set: {/spec/resources: null}}
    - {version: unset, set: {/spec/resources: null}}
- object: {apiVersion: v1, kind: PodTemplate, template: {spec: {containers: [{name: a, image: a}]}}}
  cases:
    - {set: {/template/spec/hostname: x}}
    - {set: {/template/spec/hostnameOverride: x}, dropped: [/template/spec/hostnameOverride]}
