- object: {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, spec: &request {devices: {requests: [{name: a, exactly: {deviceClassName: a}}]}}}
  status: {allocation: {devices: {results: [{request: a, driver: a.example.com, pool: a, device: a}]}}}
  cases:
    - {set: {/spec/devices/requests/0/exactly/deviceClassName: b}, refused: [/spec/devices/requests/0/exactly/deviceClassName], remedy: new name}
    - {via: status, set: {/status/allocation/devices/results/0/device: b}, refused: [/status/allocation/devices/results/0/device]}
    - {via: status, set: {/status/allocation: null}}
    - {create: true, set: {/spec/devices/requests/0/exactly/capacity/requests/a: "1"}, dropped: [/spec/devices/requests/0/exactly/capacity]}
    # Its gate is off, but the server stores it.
    - {create: true, set: {/spec/devices/requests/0/exactly/tolerations: [{operator: Exists}]}}
    - via: status
      set: {/status/devices: [{driver: a.example.com, pool: a, device: a, shareID: 00000000-0000-0000-0000-000000000000}]}
      dropped: [/status/devices/0/shareID]
    - create: true

      version: "1.37"
      set: {/spec/devices/requests/0/exactly/derivedAttributes: [{name: a}]}
      dropped: [/spec/devices/requests/0/exactly/derivedAttributes]
- object: {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, spec: {spec: *request}}
  cases:
    - {set: {/spec/spec/devices/requests/0/name: b}, refused: [/spec/spec/devices/requests/0/name], remedy: create it again}
- object:
    apiVersion: resource.k8s.io/v1
    kind: ResourceSlice
    spec: {driver: a.example.com, nodeName: a, pool: {name: a, generation: 1, resourceSliceCount: 1}, devices: [{name: a}]}
  cases:
    - {set: {/spec/nodeName: b}, refused: [/spec/nodeName], remedy: create it again}
    - {set: {/spec/devices/0/nodeName: b}, dropped: [/spec/devices/0/nodeName]}
    - {version: "1.37", set: {/spec/partitionTypeAttribute: example.com/a}, dropped: [/spec/partitionTypeAttribute]}
- object: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, spec: {}}
  cases:
    - {set: {/spec/extendedResourceName: example.com/a}, dropped: [/spec/extendedResourceName]}
    - {version: "1.37", set: {/spec/extendedResourceName: example.com/a}}
- object: {apiVersion: resource.k8s.io/v1, kind: DeviceTaintRule, spec: {taint: {key: a, effect: NoSchedule}}}
  version: "1.37"
  cases:
    - {via: status, set: {/spec/taint/key: b}, dropped: [/spec/taint/key]}
- object: {apiVersion: resource.k8s.io/v1alpha3, kind: ResourcePoolStatusRequest, spec: {driver: a.example.com}}
  version: "1.37"
  cases:
    - {set: {/spec/driver: b.example.com}, refused: [/spec/driver]}
