# The look-up that widget-tier-change.json causes, for kwctl to replay.
- type: Exchange
  request: |
    !KubernetesGetResource
    api_version: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    name: widgets.example.com
    namespace: null
    disable_cache: false
    field_masks:
    - spec.conversion.strategy
    - spec.names.kind
    - spec.preserveUnknownFields
    - spec.versions.name
    - spec.versions.schema.openAPIV3Schema.additionalProperties
    - spec.versions.schema.openAPIV3Schema.properties.spec.additionalProperties
    - spec.versions.schema.openAPIV3Schema.properties.spec.properties.tier
    - spec.versions.schema.openAPIV3Schema.properties.spec.type
    - spec.versions.schema.openAPIV3Schema.properties.spec.x-kubernetes-embedded-resource
    - spec.versions.schema.openAPIV3Schema.properties.spec.x-kubernetes-preserve-unknown-fields
    - spec.versions.schema.openAPIV3Schema.properties.spec.x-kubernetes-validations
    - spec.versions.schema.openAPIV3Schema.type
    - spec.versions.schema.openAPIV3Schema.x-kubernetes-preserve-unknown-fields
    - spec.versions.schema.openAPIV3Schema.x-kubernetes-validations
    - spec.versions.storage
    - spec.versions.subresources
  response:
    type: Success
    payload: '{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"name":"widgets.example.com"},"spec":{"group":"example.com","scope":"Namespaced","names":{"kind":"Widget","plural":"widgets"},"versions":[{"name":"v1","served":true,"storage":true,"subresources":{"status":{}},"schema":{"openAPIV3Schema":{"type":"object","properties":{"spec":{"type":"object","properties":{"size":{"type":"integer"},"tier":{"type":"string","x-kubernetes-validations":[{"rule":"self == oldSelf","message":"tier is immutable"}]}}}}}}}]}}'
