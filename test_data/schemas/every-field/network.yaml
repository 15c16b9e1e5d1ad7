- &service
  apiVersion: v1
  kind: Service
  metadata:
    name: shop
    annotations: {service.kubernetes.io/topology-mode: Auto, service.kubernetes.io/topology-aware-hints: Auto}
  spec:
    type: ClusterIP
    selector: {app: shop}
    clusterIP: 10.96.0.10
    clusterIPs: [10.96.0.10, "fd00::10"]
    ipFamilies: [IPv4, IPv6]
    ipFamilyPolicy: RequireDualStack
    internalTrafficPolicy: Local
    trafficDistribution: PreferClose
    publishNotReadyAddresses: true
    sessionAffinity: ClientIP
    sessionAffinityConfig: {clientIP: {timeoutSeconds: 60}}
    ports: [{name: http, port: 80, targetPort: http, protocol: TCP, appProtocol: example.com/a}, {name: dns, port: 81, targetPort: 53, protocol: UDP}]
- <<: *service
  metadata: {name: shop}
  spec:
    type: LoadBalancer
    externalTrafficPolicy: Local
    healthCheckNodePort: 30001
    allocateLoadBalancerNodePorts: false
    loadBalancerClass: example.com/metal
    loadBalancerIP: 192.0.2.1
    loadBalancerSourceRanges: [192.0.2.0/24]
    ports: [{port: 80, nodePort: 30080}]
- <<: *service
  metadata: {name: shop, annotations: {service.beta.kubernetes.io/load-balancer-source-ranges: "192.0.2.0/24, 2001:db8::/32"}}
  spec: {type: LoadBalancer, ports: [{port: 80}]}
- {<<: *service, metadata: {name: shop}, spec: {externalIPs: [192.0.2.1], externalTrafficPolicy: Cluster, ports: [{port: 80}]}}
- {<<: *service, metadata: {name: shop}, spec: {type: NodePort, ports: [{name: a, port: 80, nodePort: 30081}, {name: b, port: 81}]}}
- {<<: *service, metadata: {name: shop}, spec: {type: ExternalName, externalName: db.example.com.}}
- {<<: *service, metadata: {name: shop}, spec: {clusterIP: None}}
- {<<: *service, metadata: {name: shop}, spec: {clusterIP: None, selector: {app: shop}, ipFamilies: [IPv6]}}
- apiVersion: v1
  kind: Endpoints
  metadata: {name: shop}
  subsets:
    - addresses: [{ip: 192.0.2.1, hostname: a, nodeName: a, targetRef: {kind: Pod, name: a}}]
      notReadyAddresses: [{ip: "2001:db8::1"}]
      ports: [{name: a, port: 80, protocol: TCP, appProtocol: http}, {name: b, port: 81}]
- apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  metadata: {name: shop}
  addressType: IPv4
  ports: [{name: a, port: 80, protocol: TCP, appProtocol: http}, {port: 81}]
  endpoints:
    - {addresses: [192.0.2.1], hostname: a, nodeName: a, zone: a, targetRef: {kind: Pod, name: a}, deprecatedTopology: {a: b},
       conditions: {ready: true, serving: true, terminating: false}, hints: {forZones: [{name: a}], forNodes: [{name: a}]}}
- {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: shop}, addressType: IPv6, endpoints: [{addresses: ["2001:db8::1"]}]}
- {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: shop}, addressType: FQDN, endpoints: [{addresses: [a.example]}]}
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: shop, annotations: {kubernetes.io/ingress.class: edge}}
  spec:
    ingressClassName: edge
    defaultBackend: {resource: {apiGroup: example.com, kind: Bucket, name: a}}
    tls: [{hosts: [shop.example.com, "*.example.com"], secretName: a}]
    rules:
      - host: "*.example.com"
        http:
          paths:
            - {path: /a, pathType: Prefix, backend: {service: {name: shop, port: {number: 80}}}}
            - {path: /b(.*), pathType: ImplementationSpecific, backend: {service: {name: shop, port: {name: http}}}}
      - host: shop.example.com
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: {name: edge}
  spec: {controller: example.com/edge, parameters: {apiGroup: example.com, kind: Edge, name: a, scope: Namespace, namespace: a}}
- apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  metadata: {name: shop}
  spec:
    podSelector: {matchLabels: {app: shop}}
    policyTypes: [Ingress, Egress]
    ingress:
      - from: [{podSelector: {}, namespaceSelector: {matchLabels: {a: b}}}, {ipBlock: {cidr: 192.0.2.0/24, except: [192.0.2.0/25]}}]
        ports: [{protocol: TCP, port: 80, endPort: 81}, {port: http}]
    egress: [{to: [{ipBlock: {cidr: "2001:db8::/32"}}], ports: [{protocol: UDP}]}]
- {apiVersion: networking.k8s.io/v1, kind: ServiceCIDR, metadata: {name: more}, spec: {cidrs: [10.97.0.0/24, "fd01::/112"]}}
- apiVersion: networking.k8s.io/v1
  kind: IPAddress
  metadata: {name: 10.97.0.1}
  spec: {parentRef: {group: example.com, resource: gateways, namespace: a, name: a}}
