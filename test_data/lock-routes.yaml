# For the property test of `scaffold`: locks of every form, objects, and edits that may or may not break those locks.
crd:
  metadata: {name: gizmos.example.com}
  spec:
    group: example.com
    scope: Namespaced
    names: {kind: Gizmo, plural: gizmos}
    versions:
      - name: v1
        served: true
        storage: true
        subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}
        schema:
          openAPIV3Schema:
            type: object
            properties:
              status: {type: object, x-kubernetes-preserve-unknown-fields: true}
              spec:
                type: object
                properties:
                  size: {type: integer}
                  in: {type: string}
                  free: {x-kubernetes-preserve-unknown-fields: true}
                  zones: {type: array, nullable: true, items: {type: string}}
                  sizes: {type: object, nullable: true, additionalProperties: {type: object, properties: {max: {type: integer}, min: {type: integer}}}}
                  parts:
                    type: array
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys: [id]
                    items: {type: object, required: [id], properties: {id: {type: string}, type: {type: string}, weight: {type: integer}}}

locks:
  - {paths: ['metadata.labels["a.b/*"]'], mode: once-set}
  - {paths: [metadata], except: [{groups: [ops]}]}
  - {paths: ['*'], match: {namespaces: ['sh*p'], users: ['d*']}}
  - {paths: ['metadata.finalizers["*keep*"]', 'metadata.annotations["it''s"]'], operations: [CREATE, UPDATE]}
  - {paths: [spec.free.a.b, spec.replicas], match: {apiGroups: ['*.com', apps], labels: {tier: 'd*'}}}
  - {paths: [spec.metrics], match: {kinds: ['Hor*']}}
  - {operations: [DELETE], match: {names: [x], labels: {tier: db}}, except: [{users: [dana]}]}
  - {match: {kinds: [Pod, Deployment]}, paths: ['spec.containers[*].image', 'spec.template.spec.containers[*].image']}
  - {match: {kinds: [Deployment]}, paths: ['spec.template.spec.containers["a"].env["K*"].value']}
  - {match: {kinds: [Deployment]}, paths: ['spec.template.spec.containers[1]'], operations: [CREATE, UPDATE]}
  - {match: {kinds: [Deployment], labels: {tier: db}}, paths: [spec.replicas], mode: grow-only}
  - {match: {kinds: [Deployment], groups: ['op*']}, paths: [spec], when: oldObject.spec.replicas == 2, except: [{paths: [spec.paused]}]}
  - {match: {kinds: [Deployment, Pod]}, paths: [metadata.annotations], except: [{labels: {tier: web}}]}
  - {match: {kinds: [Pod]}, paths: ['status.conditions["Ready"].status'], transitions: {"True": [Unknown]}}
  - {match: {kinds: [Pod], labels: {tier: db}}, paths: [spec.nodeName, 'metadata.labels["tier"]']}
  - {match: {kinds: [Pod]}, paths: ['spec.*[*].name', 'spec.containers[*].resources.requests']}
  - {match: {kinds: [ClusterRole]}, paths: ['rules[*].verbs["get"]'], operations: [CREATE, UPDATE, DELETE]}
  - {match: {kinds: [HorizontalPodAutoscaler]}, paths: [spec]}
  - {match: {kinds: [HorizontalPodAutoscaler]}, paths: [spec.targetCPUUtilizationPercentage]}
  - {match: {kinds: [Gizmo]}, paths: [spec.size, spec.in]}
  - {match: {kinds: [Gizmo]}, paths: [spec.size], when: oldObject.metadata.labels.tier == 'db', mode: once-set}
  - {match: {kinds: [Gizmo]}, paths: ['spec.free["a"][*].b', 'spec.free[0]', status.phase]}
  - {match: {kinds: [Gizmo]}, paths: ['spec.zones["eu-*"]', 'spec.sizes[*].max'], operations: [CREATE, UPDATE]}
  - {match: {kinds: [Gizmo]}, paths: ['spec.parts[*].weight']}
  - {match: {kinds: [Gizmo]}, paths: ['spec.parts["big"].weight', 'spec.parts["sm*"]']}

# Each edit gives a JSON Pointer the values that it may take. These hold for every kind.
edits:
  /metadata/labels: [null]
  /metadata/labels/tier: [db, web, null]
  /metadata/labels/a.b~1c: ['1', '2', null]
  /metadata/annotations/note: ['1', '2']
  /metadata/finalizers: [null, [a/keep-it], [a/other, a/keep-it], [a/other]]

kinds:
  - collection: /apis/apps/v1/namespaces/shop/deployments
    subresources: [status, scale]
    object:
      spec:
        replicas: 2
        selector: {matchLabels: {app: a}}
        template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a, env: [{name: K1, value: '1'}]}, {name: b, image: b}]}}
    edits:
      /spec/replicas: [0, 1, 3]
      /spec/paused: [true]
      /status/replicas: [1]
      /spec/template/spec/containers/0/image: [c]
      /spec/template/spec/containers/0/env: [null, [{name: K1, value: '2'}], [{name: L, value: '1'}, {name: K1, value: '1'}], [{name: K2, value: '1'}]]
      /spec/template/spec/containers: [[{name: b, image: a}, {name: a, image: b}], [{name: a, image: a}], [{name: z, image: a}, {name: b, image: b}]]
  - collection: /api/v1/namespaces/shop/pods
    subresources: [status, binding, resize, ephemeralcontainers]
    object:
      spec: {containers: [{name: a, image: a, resources: {requests: {cpu: '1'}}}]}
      status: {conditions: [{type: Ready, status: "True"}]}
    edits:
      /spec/containers/0/image: [b]
      /spec/containers/0/resources/requests/cpu: ['2', 1000m]
      /spec/ephemeralContainers: [[{name: debug, image: a}]]
      /status/conditions: [null, [{type: Other, status: "True"}, {type: Ready, status: "True"}], [{type: Ready, status: "False"}]]
  - collection: /apis/rbac.authorization.k8s.io/v1/clusterroles
    object: {rules: null}
    edits:
      /rules: [null, [{apiGroups: [''], resources: [pods], verbs: [get]}], [{apiGroups: [''], resources: [pods], verbs: [list]}]]
  - collection: /apis/autoscaling/v1/namespaces/shop/horizontalpodautoscalers
    subresources: [status]
    object: {spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}}
    edits:
      /spec/targetCPUUtilizationPercentage: [10, 20]
      /metadata/annotations/autoscaling.alpha.kubernetes.io~1behavior: ['{"ScaleUp":{"Policies":[{"Type":"Pods","Value":1,"PeriodSeconds":1}]},"ScaleDown":{"Policies":[{"Type":"Pods","Value":1,"PeriodSeconds":1}]}}']
  - collection: /apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers
    object: {spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}}
    edits:
      /spec/metrics: [[{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 10}}}]]
  - collection: /apis/example.com/v1/namespaces/shop/gizmos
    subresources: [status, scale]
    object:
      apiVersion: example.com/v1
      kind: Gizmo
      spec: {free: {a: {b: 1}}, parts: [{id: a, type: big, weight: 1}, {id: b, weight: 2}]}
    edits:
      /spec/size: [0, 1, null]
      /spec/in: [a]
      /status/phase: [a, [a]]
      /spec/free: [null, 1, text, [1], {a: 1}, {a: [{name: b}]}, {a: {b: 2}}, {a: {x: {b: 1}}}, [{name: a, b: 1}], {a: [{b: 1}]}]
      /spec/zones: [[], [eu-1], [us-1, eu-1], [us-1]]
      /spec/sizes: [{}, {a: {max: 1}}, {a: {max: 1, min: 1}}, {b: {min: 1}}]
      /spec/parts: [null, [{id: b, type: big, weight: 1}, {id: a, weight: 2}], [{id: a, type: small, weight: 1}, {id: b, weight: 2}], [{id: a, type: big, weight: 3}]]
