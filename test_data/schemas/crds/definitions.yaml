# Valid CRDs that use every field outside a schema.
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: pots.example.com}
  spec:
    group: example.com
    scope: Namespaced
    preserveUnknownFields: false
    names: {kind: Pot, listKind: PotList, plural: pots, singular: pot, shortNames: [pt], categories: [kitchen]}
    conversion:
      strategy: Webhook
      webhook:
        conversionReviewVersions: [v1, v2]
        clientConfig: {caBundle: YQ==, service: {namespace: default, name: convert, path: /convert, port: 443}}
    versions:
      - name: v1
        served: true
        storage: true
        subresources:
          status: {}
          scale: {specReplicasPath: .spec.cups, statusReplicasPath: .status.cups, labelSelectorPath: .status.selector}
        additionalPrinterColumns:
          - {name: Cups, type: integer, format: int32, description: How many, priority: 1, jsonPath: .spec.cups}
        selectableFields: [{jsonPath: .spec.cups}, {jsonPath: .spec.labels.a}]
        schema:
          openAPIV3Schema:
            type: object
            properties:
              spec:
                type: object
                properties:
                  cups: {type: integer, minimum: 1, default: 2}
                  labels: {type: object, additionalProperties: {type: string, maxLength: 9}}
                  teas: {type: array, items: {type: string, pattern: '^[a-z]{1,9}$', nullable: true}}
      - name: v1beta1
        served: false
        storage: false
        deprecated: true
        deprecationWarning: Use v1.
        schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: lids.example.k8s.io, annotations: {api-approved.kubernetes.io: "https://example.com/1"}}
  spec:
    group: example.k8s.io
    scope: Cluster
    names: {kind: Lid, plural: lids}
    conversion:
      strategy: Webhook
      webhook: {conversionReviewVersions: [v1beta1], clientConfig: {url: "https://127.0.0.1:1/convert"}}
    versions:
      - name: v1
        served: true
        storage: true
        schema:
          openAPIV3Schema:
            type: object
            properties: {size: {type: integer}}
            x-kubernetes-validations:
              - rule: "!oldSelf.hasValue() || self.size >= oldSelf.value().size"
                message: It only grows.
                messageExpression: "'%d is too small'.format([self.size])"
                reason: FieldValueForbidden
                fieldPath: .size
                optionalOldSelf: true
