apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: caches.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Cache, plural: caches}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size: {type: integer}
                tier: {type: string}
---
apiVersion: example.com/v1
kind: Cache
metadata: {name: sessions, namespace: shop, resourceVersion: "7", uid: 3f0c1b1e-6d0a-4c56-9a53-0d5c1f6a2b77}
spec: {size: 3, tier: gold}
