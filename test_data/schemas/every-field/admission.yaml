- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata: {name: a}
  webhooks:
    - &webhook
      name: check.example.com
      admissionReviewVersions: [v1, v2]
      sideEffects: None
      failurePolicy: Ignore
      matchPolicy: Exact
      timeoutSeconds: 30
      namespaceSelector: &selector {matchLabels: {a: b}}
      objectSelector: *selector
      matchConditions: &conditions [{name: example.com/a, expression: "true"}]
      clientConfig: {service: {name: a, namespace: a, path: /validate/v1, port: 443}, caBundle: YQ==}
      rules:
        - {operations: [CREATE, UPDATE], apiGroups: ["", apps], apiVersions: [v1], resources: [pods, pods/status, "*/scale"], scope: Namespaced}
        - {operations: ["*"], apiGroups: ["*"], apiVersions: ["*"], resources: ["*", pods/*]}
- apiVersion: admissionregistration.k8s.io/v1
  kind: MutatingWebhookConfiguration
  metadata: {name: a}
  webhooks:
    - <<: *webhook
      reinvocationPolicy: IfNeeded
      clientConfig: {url: "https://127.0.0.1:8443/mutate"}
      rules: [{operations: [DELETE], apiGroups: [apps], apiVersions: [v1], resources: ["*/*"]}]
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicy
  metadata: {name: a}
  spec:
    failurePolicy: Fail
    paramKind: {apiVersion: example.com/v1, kind: Limit}
    matchConstraints:
      matchPolicy: Exact
      namespaceSelector: *selector
      objectSelector: *selector
      resourceRules: &rules [{operations: [CREATE], apiGroups: [apps], apiVersions: [v1], resources: [deployments], resourceNames: [a], scope: "*"}]
      excludeResourceRules: *rules
    matchConditions: *conditions
    variables: [{name: most, expression: "5"}]
    validations: [{expression: object.spec.replicas <= 5, message: too many, messageExpression: "'too many'", reason: Invalid}]
    auditAnnotations: [{key: replicas, valueExpression: "'many'"}]
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicyBinding
  metadata: {name: a}
  spec:
    policyName: a
    validationActions: [Deny, Audit]
    paramRef: {name: a, namespace: a, parameterNotFoundAction: Deny}
    matchResources: {resourceRules: *rules}
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicyBinding
  metadata: {name: a}
  spec: {policyName: a, validationActions: [Warn], paramRef: {selector: *selector, parameterNotFoundAction: Allow}}
