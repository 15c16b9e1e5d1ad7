apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
        scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size: {type: integer, default: 1}
                colour: {type: string}
                tier:
                  type: string
                  default: standard
                  x-kubernetes-validations:
                    - {rule: self == oldSelf, message: tier is immutable}
                storage:
                  type: object
                  properties:
                    gigabytes:
                      type: integer
                      x-kubernetes-validations:
                        - {rule: self >= oldSelf, message: storage can only grow}
                zones:
                  type: array
                  maxItems: 8
                  items: {type: string, maxLength: 32}
                  x-kubernetes-list-type: set
                  x-kubernetes-validations:
                    - {rule: self == oldSelf, message: zones are chosen once}
                ports:
                  type: array
                  maxItems: 8
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [id]
                  items:
                    type: object
                    required: [id]
                    properties:
                      id: {type: string, maxLength: 32}
                      number:
                        type: integer
                        x-kubernetes-validations:
                          - {rule: self == oldSelf, messageExpression: "'the port stays %d'.format([oldSelf])"}
              x-kubernetes-validations:
                - {rule: "!has(oldSelf.storage) || has(self.storage)", message: storage cannot be removed}
            status:
              type: object
              properties:
                observedGeneration: {type: integer}
                phase: {type: string, default: Pending}
                size: {type: integer}
