# Changes to the schema of `spec.a`, each with a stored value there. `alone` is the gravest entry from the two CRDs, and
# `harm` is what the server does to the object: a read `loses` a part, an `apply` fails, or `none` of the two.
- name: an object is declared where all was unknown
  old: &open {type: object, x-kubernetes-preserve-unknown-fields: true}
  new: {<<: *open, properties: {b: &named {type: object, properties: {name: {type: string}}}}}
  value: {b: {name: a, other: 1}}
  alone: finding
  harm: loses
- name: and it declares all that is stored
  old: *open
  new: {<<: *open, properties: {b: *named}}
  value: {b: {name: a}}
  alone: finding
  harm: none
- name: and it preserves unknown fields too
  old: *open
  new: {<<: *open, properties: {b: {<<: *named, x-kubernetes-preserve-unknown-fields: true}}}
  value: {b: {name: a, other: 1}}
  alone: note
  harm: none
- name: a list of objects is declared where not even the type was known
  old: {x-kubernetes-preserve-unknown-fields: true}
  new: {<<: *open, properties: {b: {type: array, items: *named}}}
  value: {b: [{other: 1}]}
  alone: finding
  harm: loses
- name: an object is declared beside other declared fields
  old: {<<: *open, properties: {c: {type: string}}}
  new: {<<: *open, properties: {b: *named, c: {type: string}}}
  value: {b: {other: 1}}
  alone: note
  harm: loses
- name: a scalar is declared
  old: *open
  new: {<<: *open, properties: {b: {type: string}}}
  value: {b: 1}
  alone: note
  harm: apply
- name: unknown fields become the values of a map
  old: *open
  new: {type: object, additionalProperties: *named}
  value: {b: {other: 1}}
  alone: finding
  harm: loses
- name: declared fields become the values of a map
  old: {type: object, properties: {b: {type: object, properties: {other: {type: integer}}}}}
  new: {type: object, additionalProperties: *named}
  value: {b: {other: 1}}
  alone: finding
  harm: loses
- name: a list of objects becomes a set
  old: &list {type: array, items: {<<: *named, x-kubernetes-map-type: atomic}}
  new: &set {<<: *list, x-kubernetes-list-type: set}
  value: [{name: a}]
  alone: note
  harm: apply
- {name: and it is empty, old: *list, new: *set, value: [], alone: note, harm: none}
- name: and it is within an atomic list
  old: {type: array, items: {type: object, properties: {b: *list}}}
  new: {type: array, items: {type: object, properties: {b: *set}}}
  value: [{b: [{name: a}]}]
  alone: note
  harm: apply
- name: a list of lists becomes a set
  old: &lists {type: array, items: {type: array, items: {type: string}}}
  new: {<<: *lists, x-kubernetes-list-type: set}
  value: [[a]]
  alone: note
  harm: apply
- name: a list of scalars becomes a set
  old: {type: array, items: {type: string}}
  new: {type: array, items: {type: string}, x-kubernetes-list-type: set}
  value: [a, b]
  alone: note
  harm: none
- name: a field goes that a rule reads past the type checker
  old: {<<: *named, x-kubernetes-validations: &rules [{rule: "dyn(self).name != ''"}]}
  new: {type: object, properties: {other: {type: string}}, x-kubernetes-validations: *rules}
  value: {name: a}
  alone: finding
  harm: loses
