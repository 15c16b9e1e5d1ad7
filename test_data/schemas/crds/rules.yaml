# Rules over one schema. The test tries each as it is, and with one word swapped for one from another rule.
schema:
  type: object
  required: [name]
  properties:
    name: {type: string, maxLength: 63}
    text: {type: string}
    tier: {type: string, enum: [gold, silver]}
    count: {type: integer}
    ratio: {type: number}
    ready: {type: boolean}
    since: {type: string, format: date-time}
    day: {type: string, format: date}
    wait: {type: string, format: duration}
    blob: {type: string, format: byte, maxLength: 100}
    port: {x-kubernetes-int-or-string: true, maxLength: 15}
    free: {x-kubernetes-preserve-unknown-fields: true}
    namespace: {type: string, maxLength: 20}
    dry-run: {type: boolean}
    names: {type: array, maxItems: 20, items: {type: string, maxLength: 30}}
    texts: {type: array, items: {type: string}}
    counts: {type: array, maxItems: 50, items: {type: integer}}
    labels: {type: object, maxProperties: 10, additionalProperties: {type: string, maxLength: 40}}
    groups: {type: object, additionalProperties: {type: array, maxItems: 3, items: {type: integer}}}
    owner: {type: object, properties: {name: {type: string, maxLength: 9}}}
    heir: {type: object, properties: {name: {type: string, maxLength: 9}}}
    template: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
    routes:
      type: array
      maxItems: 8
      items:
        type: object
        properties:
          name: {type: string, maxLength: 200}
          names: {type: array, maxItems: 4, items: {type: string, maxLength: 10}}
          counts: {type: array, maxItems: 90, items: {type: integer}}
rules: |
  self.count > 0 && self.ratio < 1 || !self.ready
  self.count + 1 == 2 * self.count - self.count / 3 % 2
  -self.ratio <= double(self.count) && uint(self.count) >= 1u
  self.ratio == 1
  self.count == null
  self.owner != null && self.since != null
  self.owner == self.heir
  self.owner == oldSelf.owner
  self.routes == oldSelf.routes && self.labels != oldSelf.labels
  self.name = 'a'
  self.name == "a" and true
  self.name == 'a
  (self.count > 1
  self.name == '\d'
  self.name == r'\d' + """a""" + '\x41\u00e9\101'
  self.blob == b'ab' + bytes(self.name)
  self.count == 0x1F || self.ratio == 1e3 || self.ratio == .5 // a comment
  self.count == 9223372036854775808
  self.count == -9223372036854775808
  !!self.ready && --self.count > 0
  self.`dry-run`
  self.dry__dash__run && self.namespace == self.__namespace__
  self.dry-run
  .self.ready
  self.names.all(if, true)
  has(self.free)
  has(self.labels['a'])
  has(self.owner.name) && has(self.labels.a)
  self.template.kind == 'Pod' && self.template.metadata.name.size() > 1
  has(self.template.metadata.labels)
  self.port
  self.port == 80 || self.port == 'http'
  type(self.port) == string ? self.port.matches('^[a-z]+$') : self.port > 0
  type(self.since) == google.protobuf.Timestamp && type(self.names) == list && type(self.labels) != map
  type(self.wait) == duration
  self.port + self.port == self.port[0]
  self.port.all(x, x.a == self.name)
  self.ready ? self.name : 1
  (self.ready ? self.name : self.text).contains('ab')
  (self.ready ? [] : self.names).size() == 0
  self.tier in ['gold', 'silver'] && 'a' in self.labels
  self.name in self.names && self.count in self.counts
  [1, 'a'].size() > 0
  [self.port, 1].size() > 0
  [[], [1]].size() > 0 && {'a': [1], 'b': []}.a[0] == 1
  {'a': 1, 2: 1}.size() > 0
  ['a', 'bcd'].all(x, self.name.startsWith(x) || x.matches('a+'))
  [self.name, self.tier].exists(x, x.contains(self.name))
  {'a': 'bb'}.all(k, k.matches('^a$'))
  dyn(self.names).all(x, x == self.name)
  self.names.all(x, x.matches('^[a-z]([a-z0-9-]*)$'))
  self.texts.all(x, x.matches('^a'))
  self.texts.all(x, x.size() < 9)
  self.names.all(a, self.names.exists_one(b, a == b))
  self.names.existsOne(x, x.endsWith('a'))
  self.names.exists_one(x, x.endsWith('a'))
  self.names.map(x, x + 'a').all(y, y.contains('b'))
  self.names.filter(x, x != '').all(y, y.lowerAscii() == y)
  self.names.map(x, x != '', x.size()).sum() < 9
  (self.names + ['a']).exists(x, x == self.name)
  self.labels.all(k, k.matches('^a') && self.labels[k].matches('^b'))
  self.groups.all(k, self.groups[k].all(n, n > 0))
  self.labels.a.contains('b') && self.names[0].contains('b')
  self.routes.all(r, r.names.all(x, x == r.name))
  self.routes.all(r, r.counts.all(x, r.names.size() > x))
  self.routes.all(r, r.names.exists(x, r.counts.exists(n, n == x.size())))
  self.routes.map(r, r.name).all(x, x.contains('a'))
  self.routes[0].name == self.routes[1].names[0]
  self.names.all(i, x, i < 3 && x.contains('a'))
  self.labels.exists(k, v, v.startsWith(k))
  self.labels.existsOne(k, v, v == self.name)
  self.names.transformList(i, x, i > 0, x + 'a').all(y, y.contains('a'))
  self.labels.transformMap(k, v, v.size()).a == 1
  self.names.transformMapEntry(i, x, {x: i}).size() == 1
  self.names.all(x, x, true)
  self.name.all(x, true)
  self.names.all(x, x)
  self.?owner.name.orValue('a') == 'a'
  self.?name.orValue('').matches('^a')
  self.?count.or(optional.of(1)).value() == 1 && self.labels[?'a'].hasValue()
  self.?count == optional.none() || self.?names[0] == optional.ofNonZeroValue('a')
  self.?name.optMap(x, x.contains('a')).orValue(true)
  self.?owner.optFlatMap(x, x.?name).hasValue()
  [?self.?name, 'a'].size() == 1 && {?'a': self.?count}.size() == 1
  [?self.name].size() == 1
  self.names.first().hasValue() && optional.unwrap([self.names.last()]).size() == 1
  oldSelf.hasValue()
  size(self.name) == self.name.size() && matches(self.name, 'a')
  self.name.matches('(?!a)')
  self.name.matches(self.tier)
  self.name.find('[') == ''
  self.name.findAll('a+', 2).all(x, x.size() > 1)
  self.name.find('a').contains('b')
  self.name.charAt(0) == 'a' && self.name.indexOf('a', 1) < self.name.lastIndexOf('b')
  self.name.substring(1, 2).trim().upperAscii().contains('A')
  self.name.replace('a', 'bcd').contains('b') && self.name.replace('', 'x', 1).contains(self.tier)
  self.name.split('.').all(x, x.size() < 9)
  self.name.split('.', 2).all(x, x.contains('a'))
  self.names.join(', ').contains('a') && self.names.join() != ''
  strings.quote(self.name).contains('a')
  string(self.count).contains('1')
  string(self.blob).contains('1') && int(self.name) > 0
  '%s has %d of %.1f%%'.format([self.name, self.count, self.ratio]) != ''
  '%d'.format([self.name]) != ''
  '%s %s'.format([self.name]) != ''
  '%s'.format([self.owner]) != ''
  self.name.reverse() == ''
  self.names.isSorted() && self.counts.min() < self.counts.max() && self.names.indexOf('a') > 0
  self.names.min() == 'a'
  sets.contains(self.names, ['a']) && sets.equivalent(self.counts, oldSelf.counts)
  sets.intersects(self.texts, self.texts)
  self.names.sort() == self.names.distinct().reverse().slice(0, 1)
  self.routes.sortBy(r, r.name).size() == lists.range(2).size()
  self.names.includes('a')
  cel.bind(x, 1, x > 0)
  math.greatest(1, 2) > 0
  self.since + self.wait > timestamp('2030-01-31T12:00:00Z') - duration('1h30m')
  self.since - self.day < duration('1d')
  self.since > timestamp('2030-01-31')
  duration(1) > self.wait
  self.since.getHours('UTC') + self.wait.getSeconds() + self.day.getDayOfWeek() > 0
  int('a') == 1
  double('1.5') > 1 && bool('true') && uint('1') > 0u
  isURL(self.name) && url(self.name).getHostname() != '' && url(self.name).getQuery()['a'][0] == 'b'
  url(self.name) == url(self.tier)
  isIP(self.name) && ip(self.name).family() == 4 && ip.isCanonical(self.name) && !ip(self.name).isLoopback()
  isCIDR(self.name) && cidr(self.name).containsIP(self.tier) && cidr(self.name).containsCIDR(cidr(self.tier).masked())
  cidr(self.name).ip() == ip(self.name) && string(ip(self.name)) == self.name && type(ip(self.name)) == net.IP
  ip(self.name) != ip(self.tier)
  isQuantity(self.name) && quantity(self.name).add(1).isLessThan(quantity('1Gi')) && sign(quantity('1')) > 0
  quantity(self.name) == quantity('1') && quantity(self.port).asInteger() > 0
  quantity(self.name) > quantity('1')
  isSemver(self.name, true) && semver(self.name).major() > 0 && semver(self.name).compareTo(semver('1.0.0')) > 0
  !format.dns1123Label().validate(self.name).hasValue() && format.named('uri').value() == format.uri()
  Pot{a: 1} == null
# Each rule is also tried with one of these in the place of the field. They have its type, but their sizes differ.
alike:
  self.name: |
    self.tier
    'abc'
    self.names[1]
    self.labels['a']
    (self.owner.name + self.tier)
    ['ab', self.tier][0]
    self.names.map(n, n.trim())[0]
    dyn(self.tier)
    self.?tier.value()
    self.port
  self.names: |
    ['a', 'bc']
    self.routes[0].names
    self.tier.split('')
    self.names.filter(n, n != '')
    self.routes.map(n, n.name)
    self.labels.map(n, n)
    (self.ready ? ['a'] : [self.tier])
    (oldSelf.names + self.names)
messages: |
  'too many: ' + string(self.count)
  'the name is ' + self.name
  self.text + self.text
  self.texts.join(',')
  self.texts.map(x, x + x)[0]
  '%s'.format([self.names])
  self.count
  self.port
  oldSelf.name
