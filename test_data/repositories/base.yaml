# The repositories that the cases in this folder begin with. A case names one in `from`, and may add to it in `with`.
flux:
  clusters/live/sync.yaml: |
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: flux-system, namespace: flux-system}
    spec: {url: 'https://git.example.com/shop/fleet'}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: flux-system, namespace: flux-system}
    spec: {path: ./clusters/live, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
  clusters/live/settings.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings, namespace: flux-system}
    data:
      CLASS: slow
      UNUSED: one
  clusters/live/album.yaml: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: album, namespace: flux-system}
    spec:
      path: ./apps/album
      prune: true
      sourceRef: {kind: GitRepository, name: flux-system}
      targetNamespace: shop
      postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}
  clusters/live/till.yaml: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: till, namespace: flux-system}
    spec:
      path: ./apps/till
      prune: true
      sourceRef: {kind: GitRepository, name: flux-system}
      targetNamespace: shop
  apps/album/claim.yaml: |
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: photos}
    spec:
      accessModes: [ReadWriteOnce]
      resources: {requests: {storage: 1Gi}}
      storageClassName: ${CLASS}
  apps/till/kustomization.yaml: |
    resources:
      - release.yaml
  apps/till/release.yaml: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: till}
    spec:
      chart:
        spec: {chart: ./charts/web, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}
      values:
        tag: one
        app: till
  charts/web/Chart.yaml: &chart |
    apiVersion: v2
    name: web
    version: 1.0.0
  charts/web/values.yaml: &values |
    app: web
    tag: one
    size: 1Gi
  charts/web/templates/web.yaml: &template |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: {{ .Release.Name }}}
    spec:
      selector: {matchLabels: {app: {{ .Values.app | quote }}}}
      template:
        metadata: {labels: {app: {{ .Values.app | quote }}}}
        spec: {containers: [{name: web, image: 'example.com/web:{{ .Values.tag }}'}]}
    ---
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: {{ .Release.Name }}-data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: {{ .Values.size | quote }}}}}

argo:
  argo/root.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: root, namespace: argocd}
    spec:
      destination: {name: in-cluster, namespace: argocd}
      source: {repoURL: 'https://git.example.com/shop/fleet.git', path: argo}
      syncPolicy: {automated: {prune: true}}
  argo/till.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: till, finalizers: [resources-finalizer.argocd.argoproj.io]}
    spec:
      destination: {server: 'https://kubernetes.default.svc', namespace: shop}
      source:
        repoURL: git@git.example.com:shop/fleet.git
        path: charts/web
        helm:
          valueFiles: [/values/till.yaml]
      syncPolicy: {automated: {prune: true}}
  argo/teams.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: teams}
    spec:
      generators: [{git: {repoURL: 'https://git.example.com/shop/fleet', directories: [{path: 'teams/*'}]}}]
      template:
        metadata: {name: 'team-{{path.basename}}'}
        spec:
          destination: {name: in-cluster, namespace: '{{ path[1] }}'}
          source: {repoURL: 'https://git.example.com/shop/fleet', path: '{{path}}'}
          syncPolicy: {automated: {prune: true}}
  values/till.yaml: |
    app: till
  teams/north/claim.yaml: &claim |
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: photos}
    spec:
      accessModes: [ReadWriteOnce]
      resources: {requests: {storage: 1Gi}}
      storageClassName: slow
  teams/south/claim.yaml: *claim
  teams/south/kustomization.yaml: |
    resources: [claim.yaml]
  charts/web/Chart.yaml: *chart
  charts/web/values.yaml: *values
  charts/web/templates/web.yaml: *template

plain:
  charts/web/Chart.yaml: *chart
  charts/web/values.yaml: *values
  charts/web/templates/web.yaml: *template
  charts/web/ci/large-values.yaml: |
    app: large
  base/claim.yaml: *claim
  base/kustomization.yaml: |
    resources: [claim.yaml]
  overlays/north/kustomization.yaml: |
    namespace: north
    resources: [../../base]
  manifests/claim.yaml: *claim
