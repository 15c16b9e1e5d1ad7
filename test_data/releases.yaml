# Upgrades of a Helm release in which objects come, go or move. `base` and `head` map a chart's files to `parts`.
# `finds` are the rules that diff must report, `fails` is what Helm then says, and `then` must succeed afterwards.
# Where Helm 3 and Helm 4 differ, each has its own.
parts:
  crd: &crd
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: crates.GROUP}
    spec: &spec
      group: GROUP
      scope: Namespaced
      names: {kind: Crate, plural: crates}
      versions:
        - name: v1
          served: true
          storage: true
          schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}}
  kept-crd: {<<: *crd, metadata: {name: crates.GROUP, annotations: {helm.sh/resource-policy: keep}}}
  wider-crd:
    <<: *crd
    spec:
      <<: *spec
      versions:
        - name: v1
          served: true
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              properties: {spec: {type: object, properties: {size: {type: integer}, load: {type: integer}}}}
  crate: {apiVersion: GROUP/v1, kind: Crate, metadata: {name: a}, spec: {size: 1}}
  loaded-crate: {apiVersion: GROUP/v1, kind: Crate, metadata: {name: a}, spec: {size: 1, load: 2}}
  claim: &claim
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: photos}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  renamed-claim: {<<: *claim, metadata: {name: pictures}}
  settings: &settings {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: b}}
  hook: {<<: *settings, metadata: {name: settings, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}}
  lasting-hook:
    <<: *settings
    metadata: {name: settings, annotations: {helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-delete-policy: hook-failed}}
upgrades:
  - name: into-crds
    base: {templates/crd: crd}
    head: {crds/crd: crd}
    finds: [destructive-removal]
    then: kubectl wait --for delete crd/crates.GROUP --timeout 60s
  - name: kept-into-crds
    base: {templates/crd: kept-crd}
    head: {crds/crd: crd}
    finds: []
    then: test -z "$(kubectl get crd/crates.GROUP -o jsonpath={.metadata.deletionTimestamp} 2>&1)"
  - name: out-of-crds
    base: {crds/crd: crd}
    head: {templates/crd: crd}
    finds: [apply-conflict]
    fails: cannot be imported into the current release
  - name: stale-crd
    base: {crds/crd: crd, templates/crate: crate}
    head: {crds/crd: wider-crd, templates/crate: loaded-crate}
    helm3: {finds: [kept-value, pruned-field]}
    helm4: {finds: [kept-value, pruned-field], fails: field not declared in schema}
    then: test -z "$(kubectl get crates.GROUP a -n NAMESPACE -o jsonpath={.spec.load} 2>&1)"
  - name: renamed-claim
    base: {templates/claim: claim}
    head: {templates/claim: renamed-claim}
    finds: [destructive-removal]
    then: test -n "$(kubectl get pvc photos -n NAMESPACE -o jsonpath={.metadata.deletionTimestamp})"
  - name: hook
    base: {templates/settings: hook}
    head: {templates/settings: hook}
    finds: []
  - name: lasting-hook
    base: {templates/settings: lasting-hook}
    head: {templates/settings: lasting-hook}
    helm3: {finds: [apply-conflict], fails: already exists}
    helm4: {finds: []}
  - name: former-hook
    base: {templates/settings: hook}
    head: {templates/settings: settings}
    finds: [apply-conflict]
    fails: cannot be imported into the current release
