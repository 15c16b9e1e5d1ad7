# Uses each keyword and format that the server checks.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Gadget, plural: gadgets}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}, scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          x-kubernetes-validations: [{rule: "!self.metadata.name.endsWith('-system')"}]
          properties:
            metadata: {type: object, properties: {name: {type: string, maxLength: 40}}}
            status: {type: object, required: [replicas], properties: {replicas: {type: integer}}}
            spec:
              type: object
              required: [tier, mode]
              x-kubernetes-validations:
                - {rule: "!has(self.size) || !has(self.replicas) || self.size < 50", fieldPath: .size, messageExpression: "'a size of %d is too large'.format([self.size])"}
              properties:
                note: {type: string}
                replicas: {x-kubernetes-int-or-string: true}
                tier: {type: string, enum: [gold, basic]}
                mode: {type: string, default: fast, minLength: 2, maxLength: 6}
                size: {type: integer, format: int32, minimum: 0, exclusiveMinimum: true, multipleOf: 2}
                ratio: {type: number, minimum: -1, maximum: 1, exclusiveMaximum: true, multipleOf: 0.1}
                paused: {type: boolean, nullable: true}
                word: {type: string, pattern: '^[\p{Ll}\d-.]{1,8}$'}
                port: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}], pattern: '^\d+%$'}
                zones: {type: array, minItems: 1, maxItems: 3, x-kubernetes-list-type: set, items: {type: string}}
                weights: {type: object, minProperties: 1, maxProperties: 2, additionalProperties: {type: integer, maximum: 9}}
                open: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {known: {type: integer, maximum: 9}}}
                source:
                  type: object
                  oneOf: [{required: [git]}, {required: [url]}]
                  not: {required: [url, branch]}
                  allOf: [{properties: {git: {minLength: 2}}}]
                  properties: {git: {type: string}, url: {type: string}, branch: {type: string}}
                mirror: {type: object, anyOf: [{required: [a]}, {required: [b]}], properties: {a: {type: integer}, b: {type: integer}}}
                steps:
                  type: array
                  maxItems: 8
                  items: {type: object, properties: {wait: {type: integer}}, x-kubernetes-validations: [{rule: "self.wait > 0", message: a step must wait}]}
                shards:
                  type: array
                  maxItems: 8
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name, zone]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                      zone: {type: string, default: east}
                      load: {type: integer, maximum: 9, x-kubernetes-validations: [{rule: self != 0}]}
                stage: {type: string, x-kubernetes-validations: [{rule: "oldSelf.hasValue() || self == 'new'", optionalOldSelf: true}]}
                template: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
                formats:
                  type: object
                  properties:
                    bsonobjectid: {type: array, items: {type: string, format: bsonobjectid}}
                    uri: {type: array, items: {type: string, format: uri}}
                    email: {type: array, items: {type: string, format: email}}
                    hostname: {type: array, items: {type: string, format: hostname}}
                    ipv4: {type: array, items: {type: string, format: ipv4}}
                    ipv6: {type: array, items: {type: string, format: ipv6}}
                    cidr: {type: array, items: {type: string, format: cidr}}
                    mac: {type: array, items: {type: string, format: mac}}
                    uuid: {type: array, items: {type: string, format: uuid}}
                    uuid4: {type: array, items: {type: string, format: uuid4}}
                    isbn: {type: array, items: {type: string, format: isbn}}
                    creditcard: {type: array, items: {type: string, format: creditcard}}
                    ssn: {type: array, items: {type: string, format: ssn}}
                    hexcolor: {type: array, items: {type: string, format: hexcolor}}
                    rgbcolor: {type: array, items: {type: string, format: rgbcolor}}
                    byte: {type: array, items: {type: string, format: byte}}
                    date: {type: array, items: {type: string, format: date}}
                    date-time: {type: array, items: {type: string, format: date-time}}
                    duration: {type: array, items: {type: string, format: duration}}
                    k8s-short-name: {type: array, items: {type: string, format: k8s-short-name}}
                    unknown: {type: array, items: {type: string, format: unknown}}
