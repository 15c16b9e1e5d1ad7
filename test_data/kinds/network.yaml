- object: {apiVersion: v1, kind: Service, spec: {type: ClusterIP, clusterIP: 10.96.7.7, clusterIPs: [10.96.7.7], ports: [{port: 80}]}}
  cases:
    - {set: {/spec/clusterIP: 10.96.7.8, /spec/clusterIPs/0: 10.96.7.8}, refused: [/spec/clusterIP, /spec/clusterIPs/0], remedy: delete the Service}
    - {set: {/spec/internalTrafficPolicy: Local}}
- object: {apiVersion: v1, kind: Service, spec: {type: NodePort, externalTrafficPolicy: Local, ports: [{port: 80, nodePort: 30080}]}}
  cases:
    # The stored values that come along are nobody's wish.
    - {set: {/spec/type: ClusterIP}}
    - set:
        /spec/type: ClusterIP
        /metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration: '{"spec": {"ports": [{"port": 80, "nodePort": 30080}]}}'
      dropped: [/spec/ports/0/nodePort]
- object: {apiVersion: v1, kind: Service, spec: {type: ExternalName, externalName: db.example.com}}
  cases:
    - {set: {/spec/internalTrafficPolicy: Local}, dropped: [/spec/internalTrafficPolicy]}
    - {create: true, set: {/spec/internalTrafficPolicy: Local}, dropped: [/spec/internalTrafficPolicy]}
- object: {apiVersion: v1, kind: Endpoints, subsets: [{addresses: [{ip: 10.1.0.1}], ports: [{port: 80}]}]}
  cases:
    - {set: {/subsets/0/addresses/0/ip: 10.1.0.2}}
- object: {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, endpoints: [{addresses: [10.1.0.1]}]}
  cases:
    - {set: {/addressType: IPv6, /endpoints: []}, refused: [/addressType], remedy: create it again}
    - {set: {/endpoints/0/deprecatedTopology/a: b}, dropped: [/endpoints/0/deprecatedTopology]}
- object: {apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}}
  cases:
    - {set: {/status/loadBalancer/ingress: [{ip: 192.0.2.1}]}, dropped: [/status/loadBalancer/ingress], remedy: status subresource}
- object: {apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: example.com/a}}
  cases:
    - {set: {/spec/controller: example.com/b}, refused: [/spec/controller], remedy: create it again}
- object: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {podSelector: {matchLabels: {app: a}}}}
  cases:
    - {set: {/spec/podSelector/matchLabels/app: b}}
- object:
    apiVersion: networking.k8s.io/v1
    kind: IPAddress
    metadata: {name: 192.0.2.7}
    spec: {parentRef: {group: example.com, resource: things, name: a}}
  cases:
    - {set: {/spec/parentRef/name: b}, refused: [/spec/parentRef/name], remedy: create it again}
- object: {apiVersion: networking.k8s.io/v1, kind: ServiceCIDR, spec: {cidrs: [10.97.0.0/24]}}
  cases:
    - {set: {/spec/cidrs/0: 10.98.0.0/24}, refused: [/spec/cidrs/0], remedy: add another}
    - {set: {/spec/cidrs/-: "fd00::/112"}}
