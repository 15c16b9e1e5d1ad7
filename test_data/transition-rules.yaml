# Each case changes spec.value of a custom resource from `old` to `new`, under `schema` with one rule.
# `blames` lists what must be reported, as pointers below /spec/value; empty means that the server accepts the write.
# The unit tests hold the policy to this, and the e2e tests hold a real API server to it.
- {name: a fixed string changes, rule: self == oldSelf, schema: &text {type: string, maxLength: 64}, old: a, new: b, blames: [""]}
- {name: a number grows, rule: self >= oldSelf, schema: &int {type: integer}, old: 1, new: 2, blames: []}
- {name: a number shrinks, rule: self >= oldSelf, schema: *int, old: 2, new: 1, blames: [""]}
- {name: a whole number among doubles, rule: self > oldSelf * 1.5, schema: {type: number}, old: 2, new: 3.5, blames: []}
- {name: a value is set for the first time, rule: self == oldSelf, schema: *text, new: b, blames: []}
- {name: a value is removed, rule: self == oldSelf, schema: *text, old: a, blames: []}
- {name: a number becomes its string, rule: self == oldSelf, schema: {x-kubernetes-int-or-string: true}, old: 1, new: "1", blames: [""]}
- {name: the type is asked, rule: "type(self) == int && self >= oldSelf", schema: {x-kubernetes-int-or-string: true}, old: 1, new: 2, blames: []}
- {name: a time is respelt, rule: self == oldSelf, schema: &time {type: string, format: date-time}, old: "2026-01-01T10:00:00Z", new: "2026-01-01T12:00:00+02:00", blames: []}
- {name: a time moves too far, rule: "self - oldSelf <= duration('1h')", schema: *time, old: "2026-01-01T10:00:00Z", new: "2026-01-01T11:00:01Z", blames: [""]}
- {name: a date moves back, rule: self >= oldSelf, schema: {type: string, format: date}, old: "2026-02-01", new: "2026-01-31", blames: [""]}
- {name: a duration is respelt, rule: self == oldSelf, schema: {type: string, format: duration}, old: 90m, new: 1h30m, blames: []}
- {name: bytes change, rule: self == oldSelf, schema: {type: string, format: byte, maxLength: 64}, old: YQ==, new: Yg==, blames: [""]}
- {name: a quantity grows, rule: "!quantity(self).isLessThan(quantity(oldSelf))", schema: *text, old: 900Mi, new: 1Gi, blames: []}
- {name: a quantity shrinks, rule: "quantity(self).compareTo(quantity(oldSelf)) >= 0", schema: *text, old: 1Gi, new: 1G, blames: [""]}
- {name: quantities subtract, rule: "isQuantity(self) && quantity(self).sub(quantity(oldSelf)).asInteger() <= 1024", schema: *text, old: 1Ki, new: 2Ki, blames: []}
- {name: a version goes back, rule: "semver(self).compareTo(semver(oldSelf)) >= 0", schema: *text, old: 1.10.0, new: 1.9.0, blames: [""]}
- {name: a major version stays, rule: "semver(self, true).major() == semver(oldSelf, true).major()", schema: *text, old: v1.02, new: v1.3.1, blames: []}
- {name: an address changes family, rule: "ip(self).family() == ip(oldSelf).family()", schema: *text, old: 192.0.2.1, new: "2001:db8::1", blames: [""]}
- {name: a range widens, rule: "cidr(self).containsCIDR(oldSelf)", schema: *text, old: 192.0.2.0/25, new: 192.0.2.0/24, blames: []}
- {name: a URL stays one, rule: "isURL(self) == isURL(oldSelf)", schema: *text, old: "https://a.example/x", new: "no URL", blames: [""]}
- {name: only the case changes, rule: "self.lowerAscii() == oldSelf.lowerAscii()", schema: *text, old: Ab, new: aB, blames: []}
- {name: a prefix changes, rule: "self.split(':')[0] == oldSelf.split(':')[0]", schema: *text, old: "a:1", new: "b:1", blames: [""]}
- {name: a pattern guards the rule, rule: "!oldSelf.matches('^final-[0-9]{1,3}$') || self == oldSelf", schema: *text, old: final-1, new: other, blames: [""]}
- {name: a found number grows, rule: "int(self.find('[0-9]+')) >= int(oldSelf.find('[0-9]+'))", schema: *text, old: pg9, new: pg16, blames: []}
- {name: a step goes back, rule: "[5, 1].indexOf(self) >= [5, 1].indexOf(oldSelf)", schema: *int, old: 1, new: 5, blames: [""]}
- {name: a phase may follow, rule: "self in {'a': ['b'], 'b': ['c']}[oldSelf]", schema: *text, old: a, new: b, blames: []}
- {name: an optional old value is absent, rule: "oldSelf.hasValue() || self == 'a'", optionalOldSelf: true, schema: *text, new: b, blames: [""]}
- {name: an optional old value is mapped, rule: "oldSelf.optMap(o, o <= self).orValue(true)", optionalOldSelf: true, schema: *int, old: 1, new: 2, blames: []}
- {name: a list is reordered, rule: self == oldSelf, schema: &list {type: array, maxItems: 8, items: *text}, old: [a, b], new: [b, a], blames: [""]}
- {name: a set is reordered, rule: self == oldSelf, schema: &set {type: array, maxItems: 8, items: *text, x-kubernetes-list-type: set}, old: [a, b], new: [b, a], blames: []}
- {name: a set gains an item, rule: self == oldSelf, schema: *set, old: [a, b], new: [b, c, a], blames: [/1]}
- {name: a filtered set is in order, rule: "self.filter(x, x != 'c') == oldSelf", schema: *set, old: [a, b], new: [a, c, b], blames: []}
- {name: a set keeps its items, rule: "oldSelf.all(x, x in self)", schema: *set, old: [a, b], new: [c, b, a], blames: []}
- {name: a set loses an item, rule: "sets.contains(self, oldSelf)", schema: *set, old: [a, b], new: [a], blames: [/1]}
- {name: a set is united, rule: "size(self + oldSelf) == size(self)", schema: *set, old: [a], new: [a, b], blames: []}
- {name: a list keeps its start, rule: "oldSelf.all(i, x, i < size(self) && self[i] == x)", schema: *list, old: [a, b], new: [a, c, b], blames: [/1]}
- {name: a sum grows, rule: "self.isSorted() && self.sum() >= oldSelf.sum() && self.max() < 9", schema: {type: array, maxItems: 8, items: *int}, old: [1, 2], new: [1, 3], blames: []}
- name: a map list is reordered and one item changes
  rule: self == oldSelf
  schema:
    type: array
    maxItems: 8
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [id]
    items: {type: object, required: [id], properties: {id: *text, size: *int}}
  old: [{id: a, size: 1}, {id: b, size: 2}]
  new: [{id: b, size: 3}, {id: a, size: 1}]
  blames: [/0/size]
- {name: a map keeps its entries, rule: "oldSelf.all(k, k in self && self[k] == oldSelf[k])", schema: &map {type: object, maxProperties: 8, additionalProperties: *text}, old: {a: x}, new: {a: x, b: z}, blames: []}
- {name: a map's entry changes, rule: "oldSelf.all(k, v, self[?k].hasValue() && self[k] == v)", schema: *map, old: {a: x}, new: {a: z}, blames: [/a]}
- name: an escaped name changes
  rule: self.a__dash__b == oldSelf.a__dash__b
  schema: &object {type: object, properties: {a-b: *text, namespace: *text, size: *int, note: {type: string, nullable: true}, tags: *set}}
  old: {a-b: x, size: 1}
  new: {a-b: z, size: 2}
  blames: [/a-b]
- {name: a reserved name changes, rule: self.__namespace__ == oldSelf.__namespace__, schema: *object, old: {namespace: a}, new: {namespace: b}, blames: [/namespace]}
- {name: a reserved name is not escaped, rule: has(self.namespace) == has(oldSelf.namespace), schema: *object, old: {namespace: a}, new: {size: 1}, blames: [/namespace]}
- {name: a field that the rule needs is removed, rule: self.size == oldSelf.size, schema: *object, old: {size: 1}, new: {a-b: x}, blames: [/size]}
- {name: an optional field appears, rule: "self.?size.orValue(0) == oldSelf.?size.orValue(0)", schema: *object, old: {a-b: x}, new: {a-b: x, size: 1}, blames: [/size]}
- {name: an optional set is reordered, rule: "!self.?tags.hasValue() || self.tags == oldSelf.?tags.orValue([])", schema: *object, old: {tags: [a, b]}, new: {tags: [b, a]}, blames: []}
- {name: a null is not there, rule: has(self.note) == has(oldSelf.note), schema: *object, old: {size: 1}, new: {size: 1, note: null}, blames: []}
- {name: a set inside an object is reordered, rule: self == oldSelf, schema: *object, old: {tags: [a, b]}, new: {tags: [b, a]}, blames: []}
- {name: an undeclared field is pruned first, rule: self == oldSelf, schema: *object, old: {size: 1}, new: {size: 1, typo: 2}, blames: []}
- {name: a default is filled in first, rule: self == oldSelf, schema: {type: object, properties: {a: {type: integer, default: 1}, b: *int}}, old: {a: 1, b: 1}, new: {b: 1}, blames: []}
- {name: a preserved field changes, rule: self == oldSelf, schema: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: *int}}, old: {x: 1}, new: {x: 2}, blames: [/x]}
- {name: a field path narrows the blame, rule: self == oldSelf, fieldPath: .size, schema: *object, old: {size: 1, a-b: x}, new: {size: 2, a-b: z}, blames: [/size]}
- {name: a name that holds self, rule: self.shelf == oldSelf.shelf, schema: {type: object, properties: {shelf: *int}}, old: {shelf: 1}, new: {shelf: 2}, blames: [/shelf]}
- {name: a text is no URL, rule: "url(self).getScheme() == 'https' && isURL(oldSelf)", schema: *text, old: "https://a.example", new: "no URL", blames: [""]}
- {name: a year changes, rule: self.getFullYear() == oldSelf.getFullYear(), schema: *time, old: "2026-12-31T23:00:00Z", new: "2026-12-31T23:00:00-01:00", blames: [""]}
- {name: bytes grow, rule: "size(self) > size(oldSelf) && string(self) == 'ab'", schema: &bytes {type: string, format: byte, maxLength: 64}, old: YQ==, new: YWI=, blames: []}
- {name: bytes with a slash cannot be read, rule: self != oldSelf, schema: *bytes, old: YQ==, new: /w==, blames: [""]}
- {name: a duration in words, rule: self == oldSelf, schema: {type: string, format: duration}, old: 1 day 2 hours, new: 26h, blames: []}
- {name: a united set keeps no order, rule: "oldSelf + ['c', 'a'] == self && size(['a'] + self) == 4", schema: *set, old: [a, b], new: [c, b, a], blames: []}
- name: map lists merge by key
  rule: (oldSelf + self).map(x, x.size) == [1, 3, 4]
  schema:
    type: array
    maxItems: 8
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [id]
    items: {type: object, required: [id], properties: {id: *text, size: *int}}
  old: [{id: a, size: 1}, {id: b, size: 2}]
  new: [{id: c, size: 4}, {id: b, size: 3}]
  blames: []
- {name: a list is joined, rule: "self.join(',') == 'a,b' && oldSelf.join() == 'ac'", schema: *list, old: [a, c], new: [a, b], blames: []}
