# Each expression is tried in the place of each EXPRESSION, one at a time, with the others set to what follows the colon.
objects:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: a}
    spec:
      paramKind: {apiVersion: v1, kind: ConfigMap}
      matchConstraints: &pods
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
      matchConditions: [{name: a, expression: "EXPRESSION:true"}]
      variables:
        - {name: count, expression: "1"}
        - {name: names, expression: "['a']"}
        - {name: user, expression: request.userInfo}
        - {name: last, expression: "EXPRESSION:true"}
      validations: [{expression: "EXPRESSION:true", messageExpression: "EXPRESSION:'a'"}]
      auditAnnotations: [{key: a, valueExpression: "EXPRESSION:'a'"}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: a}
    spec: {matchConstraints: *pods, validations: [{expression: "EXPRESSION:true"}]}
  - apiVersion: admissionregistration.k8s.io/v1beta1
    kind: MutatingAdmissionPolicy
    metadata: {name: a}
    spec:
      matchConstraints: *pods
      reinvocationPolicy: Never
      matchConditions: [{name: a, expression: "EXPRESSION:true"}]
      variables: [{name: count, expression: "1"}, {name: last, expression: "EXPRESSION:true"}]
      mutations:
        - {patchType: ApplyConfiguration, applyConfiguration: {expression: "EXPRESSION:Object{}"}}
        - {patchType: JSONPatch, jsonPatch: {expression: "EXPRESSION:[JSONPatch{op: 'remove', path: '/a'}]"}}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingWebhookConfiguration
    metadata: {name: a}
    webhooks:
      - name: a.example.com
        admissionReviewVersions: [v1]
        sideEffects: None
        clientConfig: {url: "https://127.0.0.1:1"}
        matchConditions: [{name: a, expression: "EXPRESSION:true"}]
  - apiVersion: resource.k8s.io/v1
    kind: DeviceClass
    metadata: {name: a}
    spec: {selectors: [{cel: {expression: "EXPRESSION:true"}}]}
expressions: |
  object.spec.replicas <= 5
  object.spec.replicas = 5
  object.spec.paused
  object.spec.containers.all(c, c.image.startsWith('a')) && oldObject == null
  objects.spec.replicas <= 5
  'no more than ' + string(params.data.most)
  'the name is ' + object.metadata.name
  object.metadata.name
  null
  has(object.a) ? 'a' : null
  request.userInfo.username in request.userInfo.groups && request.namespace != 'a' && request.kind.kind == 'Pod'
  request.uid == 'a'
  request.dryRun
  namespaceObject.metadata.labels['a'] == namespaceObject.status.phase
  namespaceObject.metadata.uid == 'a'
  authorizer.group('').resource('pods').namespace('a').labelSelector('a').check('get').allowed()
  authorizer.requestResource.check('get').reason()
  variables.count > 0
  variables.count == 'a'
  variables.names[0]
  variables.user.anything == 1
  variables.last
  [object.a, 'b'].size() > 0
  object.a.matches('(')
  object.?a.orValue(false)
  object.a.sort() == []
  semver(object.a).major() > 0
  jsonpatch.escapeKey('a')
  Object{spec: Object.spec{containers: [Object.spec.containers{name: 'a'}]}}
  Object.spec{a: 1}
  Objekt{a: 1}
  {'spec': 1}
  [JSONPatch{op: 'add', path: '/a/' + jsonpatch.escapeKey('a/b'), value: Object.a{b: variables.count}}]
  has(object.a) ? [] : [JSONPatch{op: 'add', path: '/a', value: 1}]
  object.a.map(x, JSONPatch{op: 'remove', path: x})
  [JSONPatch{op: 1, path: '/a'}]
  JSONPatch{op: 'remove', path: '/a'}
  []
  device.driver == 'a' && device.attributes['a'].model.matches('^a')
  device.attributes['a'].ready
  device.attributes['a'].version.isGreaterThan(semver('1.0.0'))
  device.capacity['a'].memory.compareTo(quantity('1Gi')) >= 0
  device.capacity['a'].memory > 1
  device.drivers == 'a'
  device.driver
  cel.bind(a, device.attributes['a'], a.ready && a.model == 'a')
  device.attributes.all(a, device.attributes[a].all(b, device.attributes[a][b] == b))
  device.attributes.all(a, device.attributes.all(b, device.attributes.all(c, device.attributes.all(d, a == d))))
