# Valid objects of gadget-crd.yaml.
- apiVersion: example.com/v1
  kind: Gadget
  metadata: {name: a, labels: {a: b}}
  status: {replicas: 1}
  spec:
    replicas: 1
    tier: gold
    mode: slow
    size: 2
    ratio: 0.3
    paused: true
    word: é-1.a
    port: 50%
    zones: [a, b]
    weights: {a: 1}
    open: {known: 1, other: {a: 1}}
    source: {git: ab, branch: a}
    mirror: {a: 1}
    steps: [{wait: 1}, {wait: 2}]
    shards: [{name: a, load: 1}, {name: a, zone: west}]
    stage: new
    template: {apiVersion: apps/v1, kind: Deployment, metadata: {name: a, labels: {a: b}}, spec: {any: 1}}
- apiVersion: example.com/v1
  kind: Gadget
  metadata: {name: b}
  spec:
    tier: basic
    formats:
      bsonobjectid: [507f1f77bcf86cd799439011]
      uri: ["https://a.example/b?c", /a]
      email: [a.b@example.com, "A <a@b>"]
      hostname: [a-b.example.com, a-host, é.example]
      ipv4: [192.0.2.01, "::ffff:192.0.2.1"]
      ipv6: ["2001:db8::1"]
      cidr: [192.0.2.1/24, "::/128"]
      mac: ["00:00:5e:00:53:01", 0000.5e00.5301]
      uuid: [123E4567e89b-12d3a456426614174000]
      uuid4: [123e4567-e89b-42d3-a456-426614174000]
      isbn: ["0321751043", 978-0321751041]
      creditcard: [4111-1111-1111-1111]
      ssn: [123-45-6789]
      hexcolor: ["#0f0", 00ff00]
      rgbcolor: ["rgb(0, 255,0)"]
      byte: [+w==]
      date: ["2028-02-29"]
      date-time: ["2030-01-01T00:00:00.5+01:00", "2030-01-01t00:00:00z"]
      duration: [1h30m, 3 days]
      k8s-short-name: [a]
      unknown: [a]
