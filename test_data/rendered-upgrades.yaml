# Upgrades whose outcome depends on what Helm knows as it renders and applies a chart. `base` and `head` hold templates,
# and `both` those that do not change. GROUP stands for an API group of the upgrade's own.
# `finds` is the verdict from the two charts, and from the cluster too unless `inCluster` gives another.
# `fails` is part of Helm's error. `prepare` and `then` are shell that must succeed before the install and after the upgrade.
parts:
  - &crd |
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: routes.GROUP}
    spec:
      group: GROUP
      scope: Namespaced
      names: {kind: Route, plural: routes}
      versions:
        - name: v1
          served: true
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              properties:
                host: {type: string, maxLength: 32, x-kubernetes-validations: [{rule: self == oldSelf}]}
  - &claim |
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - &password |
    {{- $stored := lookup "v1" "Secret" .Release.Namespace "password" }}
    apiVersion: v1
    kind: Secret
    metadata: {name: password}
    immutable: true
    data:
      password: {{ if $stored }}{{ $stored.data.password }}{{ else }}{{ randAlphaNum 16 | b64enc }}{{ end }}

upgrades:
  a-claim-for-the-install-alone:
    both:
      templates/claim.yaml: |
        {{- if .Release.IsInstall }}
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data}
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
        {{- end }}
    finds: [destructive-removal data]
    then: test -z "$(kubectl get pvc -n NAMESPACE -o name)"
  a-job-named-by-the-revision:
    both:
      templates/job.yaml: |
        apiVersion: batch/v1
        kind: Job
        metadata: {name: "migrate-{{ .Release.Revision }}"}
        spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: "a:{{ .Values.tag }}"}]}}}
    base: {values.yaml: "tag: 1"}
    head: {values.yaml: "tag: 2"}
    finds: []
  a-job-that-holds-the-revision:
    both:
      templates/job.yaml: |
        apiVersion: batch/v1
        kind: Job
        metadata: {name: migrate}
        spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: "a:{{ .Release.Revision }}"}]}}}
    finds: [immutable-field migrate]
    fails: field is immutable
  a-template-behind-capabilities:
    both:
      crds/route.yaml: *crd
      templates/route.yaml: |
        {{- if .Capabilities.APIVersions.Has "GROUP/v1/Route" }}
        apiVersion: GROUP/v1
        kind: Route
        metadata: {name: web}
        host: {{ .Values.host }}
        {{- end }}
    base: {values.yaml: "host: a"}
    head: {values.yaml: "host: b"}
    # Helm 4 often renders before it has discovered a CRD that it has just installed, and then leaves the Route out.
    prepare: |
      kubectl create -f base/chart/crds
      timeout 60 sh -c 'until kubectl api-resources --api-group GROUP | grep -q Route; do sleep 0.1; done'
    finds: [immutable-field web]
    fails: self == oldSelf
  a-value-that-lookup-keeps:
    both: {templates/password.yaml: *password}
    finds: []
    inCluster: [not-checked password]
  a-lookup-in-a-packed-subchart:
    both:
      charts/db/Chart.yaml: "{apiVersion: v2, name: db, version: 1.0.0}"
      charts/db/templates/password.yaml: *password
    prepare: for charts in {base,head}/chart/charts; do helm package $charts/db -d $charts; rm -r $charts/db; done
    finds: []
    inCluster: [not-checked password]
  a-random-value-without-lookup:
    both:
      templates/password.yaml: |
        apiVersion: v1
        kind: Secret
        metadata: {name: password}
        immutable: true
        data: {password: "{{ randAlphaNum 16 | b64enc }}"}
    finds: [immutable-field password]
    fails: field is immutable
  a-crd-and-its-object:
    head:
      templates/crd.yaml: *crd
      templates/route.yaml: "--- \n{apiVersion: GROUP/v1, kind: Route, metadata: {name: web}}"
    finds: [unserved-api web]
    fails: no matches for kind
  a-generated-name:
    head: {templates/a.yaml: "apiVersion: v1\nkind: ConfigMap\nmetadata: {generateName: a-}"}
    finds: [invalid-value a-]
    fails: name may not be empty
  a-missing-namespace:
    head: {templates/a.yaml: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, namespace: nowhere}"}
    finds: [not-checked a]
    inCluster: [invalid-value a]
    fails: namespaces "nowhere" not found
  a-claim-that-becomes-a-hook:
    base: {templates/claim.yaml: *claim}
    head:
      templates/claim.yaml: |
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data, annotations: {helm.sh/hook: pre-upgrade}}
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    finds: [destructive-removal data]
    then: test -z "$(kubectl get pvc -n NAMESPACE -o name)"
