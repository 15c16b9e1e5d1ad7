# For Kubewarden's default service accounts and namespace. The policy server looks CRDs up; the scanner audits them.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: write-guard-get-crds
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: write-guard-get-crds
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: write-guard-get-crds}
subjects:
  - {kind: ServiceAccount, name: policy-server, namespace: kubewarden}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: write-guard-audit-crds
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: write-guard-audit-crds
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: write-guard-audit-crds}
subjects:
  - {kind: ServiceAccount, name: audit-scanner, namespace: kubewarden}
