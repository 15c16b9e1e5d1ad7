# The test takes one of the nodes, adds one or two of the keywords, and puts it in the place of NODE.
nodes:
  - {}
  - {type: string}
  - {type: integer}
  - {type: object}
  - {x-kubernetes-int-or-string: true}
  - {x-kubernetes-preserve-unknown-fields: true}
  - {type: array, items: {type: string}}
  - {type: array, items: {type: object, required: [a], properties: {a: {type: string}, b: {type: object}, c: {type: integer}}}}
  - type: array
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [a]
    items: {type: object, properties: {a: {type: string, default: a}, c: {type: integer}}}
  - {type: object, properties: {a: {type: string, default: a}, b.c: {type: integer}}}
  - {type: object, additionalProperties: {type: string}}
  - {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
places:
  - NODE
  - {type: object, properties: {spec: NODE}}
  - {type: object, properties: {spec: NODE}, x-kubernetes-validations: [{rule: has(self.spec)}]}
  - {type: object, properties: {spec: {type: object, properties: {a: NODE}}}}
  - {type: object, properties: {spec: {type: array, items: NODE}}}
  - {type: object, properties: {spec: {type: array, x-kubernetes-list-type: set, items: NODE}}}
  - {type: object, properties: {spec: {type: object, additionalProperties: NODE}}}
  - {type: object, properties: {spec: {type: object, anyOf: [NODE]}}}
  - {type: object, properties: {a: {type: string}}, not: NODE}
  - {type: object, properties: {metadata: NODE}}
  - {type: object, properties: {metadata: {type: object, properties: {name: NODE}}}}
  - {type: object, properties: {kind: NODE}}
  - type: object
    properties:
      spec:
        type: array
        x-kubernetes-list-type: map
        x-kubernetes-list-map-keys: [a]
        items: {type: object, required: [a], properties: {a: NODE}}
  - {type: object, properties: {spec: {type: object, x-kubernetes-embedded-resource: true, properties: {metadata: NODE}}}}
  - type: object
    properties:
      spec:
        type: object
        x-kubernetes-embedded-resource: true
        properties: {metadata: {type: object, properties: {labels: NODE}}}
keywords:
  $ref: ["#/definitions/a", ""]
  $schema: ["http://json-schema.org/schema#", ""]
  id: [a]
  additionalItems: [false, {type: string}]
  additionalProperties: [true, false, {}, {type: string}, {type: string, default: 1}, text]
  allOf: [[{required: [a]}], [{type: string}], [{anyOf: [{type: integer}, {type: string}]}], [{properties: {z: {}}}]]
  anyOf:
    - [{type: integer}, {type: string}]
    - [{type: string}, {type: integer}]
    - [{properties: {a: {minLength: 1}}}, {items: {}}]
    - [{description: a}]
    - [{properties: {metadata: {}}}]
  oneOf: [[{required: [a]}, {required: [b]}], [{nullable: true}], [{additionalProperties: false}], [{pattern: (}]]
  not: [{}, {enum: [a]}, {default: a}, {x-kubernetes-validations: [{rule: "true"}]}]
  default:
    [a, "", 1, 1.5, true, [], [a, a], [null], [{a: a}, {a: a}], [{}], {}, {a: b}, {a: null}, {z: 1}, {a b: c}, {name: a},
     {apiVersion: v1, kind: Pod}, {apiVersion: v1, kind: Pod, metadata: {labels: {a b: c}}}]
  definitions: [{}, {a: {type: string}}]
  dependencies: [{}, {a: [b]}]
  description: [a, "", 1]
  title: [a]
  enum: [[a], [1, 2], [null]]
  example: [a, {}]
  externalDocs: [{url: a}]
  exclusiveMaximum: [true, false, 1]
  exclusiveMinimum: [true]
  format: [date-time, byte, int32, ipv4, other]
  items: [{}, {type: string}, {type: text}, [{type: string}], {type: string, nullable: true}, {type: string, maxLength: a}]
  maxItems: [0, -1, 5]
  maxLength: [0, -1, 5, 1.5]
  maxProperties: [0, 5]
  maximum: [0, 1.5]
  minItems: [1]
  minLength: [2]
  minProperties: [1]
  minimum: [2]
  multipleOf: [2, 0.5]
  nullable: [true, false]
  pattern: [^b, "[", ""]
  patternProperties: [{}, {a: {type: string}}]
  properties: [{}, {a: {}}, {a: null}, {name: {type: string}}, {metadata: {type: string}}, {apiVersion: {type: integer}}]
  required: [[a], [z], true]
  type: [string, integer, number, boolean, array, object, "null", int, String, "", [string]]
  uniqueItems: [true, false]
  x-kubernetes-embedded-resource: [true, false]
  x-kubernetes-int-or-string: [true, false]
  x-kubernetes-list-map-keys: [[], [a], [b], [c], [z], [a, a]]
  x-kubernetes-list-type: [atomic, set, map, Map, ""]
  x-kubernetes-map-type: [atomic, granular, set]
  x-kubernetes-preserve-unknown-fields: [true, false]
  x-kubernetes-validations:
    - [{rule: "true"}]
    - [{rule: "false"}]
    - [{rule: self == oldSelf}]
    - [{rule: self != oldSelf}]
    - [{rule: oldSelf.hasValue(), optionalOldSelf: true}]
    - [{rule: "true", optionalOldSelf: false}]
    - [{rule: self.size() > 1}]
    - [{rule: self.a == 'a'}]
    - [{rule: " "}]
    - [{rule: "true\n|| true"}]
    - [{rule: "true\n", message: "a\n"}]
    - [{rule: "true", message: "a\nb"}]
    - [{rule: "true", message: " "}]
    - [{rule: "true", messageExpression: " "}]
    - [{rule: "true", messageExpression: self}]
    - [{rule: "true", reason: Invalid}]
    - [{rule: "true", reason: ""}]
    - [{rule: "true", fieldPath: .a}]
    - [{rule: "true", fieldPath: a}]
    - [{rule: "true", fieldPath: "['b.c']"}]
    - [{rule: "true", fieldPath: "[0].a"}]
# The test joins up to five of these into a pattern.
patternParts:
  [a, z, "0", é, ., ^, $, "|", (, ), (a), "(?:", (?i), (?i-), (?-s), (?x), (?P<n>a), (?<n>a), (?P<>a), (?=a), (?<!a),
   "[", "]", "[^", "[a-z]", "[z-a]", "-", "[:alpha:]", "[[:alpah:]]", '[\w-.]', '[a-\d]', "*", +, "?", "{", "}", "{2}",
   "{2,}", "{,2}", "{3,2}", "{01}", "{1000}", "{1001}", "(a{40}){25}", "(a{40}){26}", "(a{600}){0}", \, \d, \b, \z, \Z, \1, \12,
   \8, \0, \x4, \x41, '\x{110000}', \u0041, \_, \/, \e, \C, \Q, \E, \pL, '\p{Greek}', '\p{Klingon}', '\p{^Lu}', '\p{IsLatin}', \é]
