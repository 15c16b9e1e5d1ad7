# Upgrades under Argo CD and Flux. The command's tests hold the model to `finds`, and the end-to-end tests hold the real
# engines to `fails`, `becomes` and `stores`. The expectations are model-labelled.
#
# old, new   objects: a part's name, or that name with a merge patch. CASE stands for the case's name and namespace.
# spec       more of the Application's or Kustomization's spec. Both prune.
# finds      the findings, each as its rule and path
# fails      words in the engine's error
# becomes    of the first old object: same (the default), recreated, gone, or deleted for either of those two
# stores     values in the first new object afterwards, by their pointers. Only Argo CD is run that far.
# unrun      why the engine that can be installed does not show it, so that the case rests on the tool's source

parts:
  config: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {mode: live}}
  secret: {apiVersion: v1, kind: Secret, metadata: {name: a}}
  space: {apiVersion: v1, kind: Namespace, metadata: {name: CASE-data}}
  claim:
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: a}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  service:
    apiVersion: v1
    kind: Service
    metadata: {name: a}
    spec: {type: NodePort, ports: [{port: 80, nodePort: 30111}]}
  web:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: a}
    spec:
      selector: {matchLabels: {app: a}}
      template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: example.com/a:1}]}}
  autoscaler:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: a}
    spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}, minReplicas: 3, maxReplicas: 9}
  role:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata: {name: a}
    rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
  binding:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: a}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
    subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: team}]
  crd:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: gears.CASE.example.com}
    spec:
      group: CASE.example.com
      scope: Namespaced
      names: {kind: Gear, plural: gears}
      versions:
        - name: v1
          served: true
          storage: true
          schema:
            openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {teeth: {type: integer}}}}}
  gear: {apiVersion: CASE.example.com/v1, kind: Gear, metadata: {name: a}, spec: {teeth: 12}}

argocd:
  - {name: immutable, old: [claim], new: [&shared {claim: {spec: {accessModes: [ReadWriteMany]}}}], finds: [immutable-field /spec/accessModes/0], fails: immutable}
  - name: force
    old: [claim]
    new: [{claim: {metadata: &force {annotations: {argocd.argoproj.io/sync-options: Force=true}}, spec: {accessModes: [ReadWriteMany]}}}]
    finds: [destructive-removal]
    becomes: recreated
  - {name: force-unneeded, old: [claim], new: [{claim: {metadata: *force}}]}
  - {name: force-on-the-application, spec: {syncPolicy: {syncOptions: [Force=true]}}, old: [claim], new: [*shared], finds: [immutable-field /spec/accessModes/0], fails: immutable}
  - name: force-server-side
    spec: &server-side {syncPolicy: {syncOptions: [ServerSideApply=true]}}
    old: [config]
    new: [{config: {metadata: *force}}]
    finds: [invalid-value /metadata/annotations]
    fails: --force cannot be used with --server-side
  - name: force-on-the-live-object
    old: [{claim: {metadata: &forced-replace {annotations: {argocd.argoproj.io/sync-options: 'Force=true,Replace=true'}}}}]
    new: [claim]
    finds: [destructive-removal]
    becomes: recreated
  - name: force-only-out-of-sync
    spec: {syncPolicy: {syncOptions: [ApplyOutOfSyncOnly=true]}}
    old: [&always-forced {claim: {metadata: *forced-replace}}]
    new: [*always-forced, config]
  - {name: force-unchanged, old: [*always-forced], new: [*always-forced, config], finds: [destructive-removal], becomes: recreated}
  - {name: force-server-side-as-advised, spec: *server-side, old: [config], new: [{config: {metadata: {annotations: {argocd.argoproj.io/sync-options: 'Force=true,ServerSideApply=false'}}}}]}
  - {name: force-spares-a-namespace, old: [space], new: [{space: {metadata: *forced-replace}}]}
  - {name: force-of-flux, old: [{claim: {metadata: &flux-force {annotations: {kustomize.toolkit.fluxcd.io/force: enabled}}}}], new: [*shared], finds: [immutable-field /spec/accessModes/0], fails: immutable}

  - {name: recreate-strategy, old: [web], new: [&recreate {web: {spec: {strategy: {type: Recreate}}}}]}
  - {name: recreate-server-side, spec: *server-side, old: [web], new: [*recreate], finds: [clashing-fields /spec/strategy/rollingUpdate], fails: rollingUpdate}
  - name: server-side-turned-off
    spec: *server-side
    old: [{web: {metadata: &client-side {annotations: {argocd.argoproj.io/sync-options: ServerSideApply=false}}}}]
    new: [{web: {metadata: *client-side, spec: {strategy: {type: Recreate}}}}]
  - name: string-data
    old: [&two-keys {secret: {stringData: {user: a, token: b}}}]
    new: [&one-key {secret: {stringData: {user: a}}}]
    finds: [kept-value /data/token]
    stores: {/data/token: Yg==}
  - {name: undeclared, old: [config], new: [&undeclared {config: {extra: x}}], finds: [pruned-field /extra], stores: {/extra: null}}
  - {name: undeclared-server-side, spec: *server-side, old: [config], new: [*undeclared], finds: [pruned-field /extra], fails: not declared}
  - {name: undeclared-replaced, spec: &replace {syncPolicy: {syncOptions: [Replace=true]}}, old: [config], new: [*undeclared], finds: [pruned-field /extra], stores: {/extra: null}}
  - {name: rebound, old: [binding], new: [&rebound {binding: {roleRef: {name: edit}}}], becomes: recreated}
  - name: rebound-server-side
    spec: *server-side
    old: [binding]
    new: [*rebound]
    finds: [immutable-field /roleRef/name]
    unrun: until 3.5, Argo CD reconciled the binding first here too
  - {name: rebound-by-replace, spec: *replace, old: [binding], new: [*rebound], finds: [immutable-field /roleRef/name], fails: roleRef}
  - {name: twice, old: [config], new: [config, {config: {data: {mode: quiet}}}], finds: [colliding-objects /metadata/name], stores: {/data/mode: quiet}}

  - {name: pruned, old: [space], new: [config], finds: [destructive-removal], becomes: gone}
  - {name: prune-false, old: [{space: {metadata: {annotations: {argocd.argoproj.io/sync-options: Prune=false}}}}], new: [config]}
  - {name: prune-false-in-lower-case, old: [{space: {metadata: {annotations: {argocd.argoproj.io/sync-options: prune=false}}}}], new: [config], finds: [destructive-removal], becomes: gone}
  - {name: prune-false-on-the-application, spec: {syncPolicy: {syncOptions: [Prune=false]}}, old: [space], new: [config]}
  - name: prune-marks-of-others
    old: [{space: {metadata: {annotations: {kustomize.toolkit.fluxcd.io/prune: disabled, helm.sh/resource-policy: keep}}}}]
    new: [config]
    finds: [destructive-removal]
    becomes: gone
  - {name: crd-is-not-pruned, old: [crd], new: [config]}
  - {name: service-renamed, old: [service], new: [{service: {metadata: {name: b}}}], becomes: gone}

  - {name: helm-hook, old: [&pre-install {space: {metadata: {annotations: {helm.sh/hook: pre-install}}}}], new: [*pre-install], finds: [destructive-removal], becomes: deleted}
  - {name: hook-is-not-pruned, old: [*pre-install], new: [config]}
  - name: hook-that-stays
    old: [space]
    new: [{space: {metadata: {annotations: {argocd.argoproj.io/hook: PreSync, argocd.argoproj.io/hook-delete-policy: HookFailed}}}}]
  - name: late-hook-is-pruned-first
    old: [space]
    new: [{space: {metadata: {annotations: {argocd.argoproj.io/hook: PostSync, argocd.argoproj.io/hook-delete-policy: HookFailed}}}}]
    finds: [destructive-removal]
    becomes: recreated
  - {name: test-hook-is-pruned, old: [space], new: [{space: {metadata: {annotations: {helm.sh/hook: test}}}}], finds: [destructive-removal], becomes: gone}
  - name: hook-in-lower-case
    old: [config]
    new: [config, {secret: {metadata: {annotations: {argocd.argoproj.io/hook: presync}}, data: {'not a key': Yg==}}}]
  - {name: skipped, old: [space], new: [{space: {metadata: {annotations: {argocd.argoproj.io/hook: Skip}}}}]}

  - name: waves-out-of-order
    old: [config]
    new:
      - {gear: {metadata: {namespace: CASE-data}}}
      - {crd: {metadata: &late {annotations: {argocd.argoproj.io/sync-wave: '1'}}}}
      - {space: {metadata: *late}}
      - config
    stores: {/spec/teeth: 12}
  - name: ignored
    spec:
      syncPolicy: &respect {syncOptions: [RespectIgnoreDifferences=true]}
      ignoreDifferences: &modes [{kind: PersistentVolumeClaim, jsonPointers: [/spec/accessModes]}]
    old: [claim]
    new: [*shared]
    stores: {/spec/accessModes/0: ReadWriteOnce}
  - {name: ignored-without-respect, spec: {ignoreDifferences: *modes}, old: [claim], new: [*shared], finds: [immutable-field /spec/accessModes/0], fails: immutable}
  - name: replicas-handed-over
    old: [&five {web: {spec: {replicas: 5}}}]
    new: [web, autoscaler]
    finds: [colliding-objects /spec/replicas]
    stores: {/spec/replicas: 1}
  - name: replicas-handed-over-as-advised
    spec: {syncPolicy: *respect, ignoreDifferences: [{group: apps, kind: Deployment, jqPathExpressions: [.spec.replicas]}]}
    old: [*five]
    new: [web, autoscaler]
    stores: {/spec/replicas: 5}

flux:
  - {name: immutable, old: [claim], new: [*shared], finds: [immutable-field /spec/accessModes/0], fails: immutable}
  - {name: force, old: [claim], new: [{claim: {metadata: *flux-force, spec: {accessModes: [ReadWriteMany]}}}], finds: [destructive-removal], becomes: recreated}
  - name: force-on-the-live-object
    old: [{claim: {metadata: {labels: {kustomize.toolkit.fluxcd.io/force: Enabled}}}}]
    new: [*shared]
    finds: [destructive-removal]
    becomes: recreated
  - name: force-on-the-kustomization
    spec: {force: true}
    old: [claim]
    new: [*shared]
    finds: [destructive-removal]
    unrun: flux diff does not read spec.force
  - {name: force-of-argo, old: [{claim: {metadata: *forced-replace}}], new: [*shared], finds: [immutable-field /spec/accessModes/0], fails: immutable}
  - name: force-cannot-mend-a-repeat
    old: [{web: {metadata: *flux-force}}]
    new: [{web: {spec: {template: {spec: {containers: [{name: a, image: example.com/a:1, env: [{name: A}, {name: A}]}]}}}}}]
    finds: [clashing-fields /spec/template/spec/containers/0/env/1]
    fails: duplicate entries
  - {name: hook, old: [claim], new: [{claim: {metadata: {annotations: {helm.sh/hook: pre-upgrade}}, spec: {accessModes: [ReadWriteMany]}}}], finds: [immutable-field /spec/accessModes/0], fails: immutable}
  - {name: rebound, old: [binding], new: [*rebound], finds: [immutable-field /roleRef/name], fails: roleRef}
  - {name: recreate-strategy, old: [web], new: [*recreate], finds: [clashing-fields /spec/strategy/rollingUpdate], fails: rollingUpdate}
  - {name: if-not-present, old: [claim], new: [{claim: {metadata: {annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}}, spec: {accessModes: [ReadWriteMany]}}}]}
  - {name: disabled-on-the-live-object, old: [{claim: {metadata: {annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}}}], new: [*shared]}
  - {name: undeclared, old: [config], new: [*undeclared], finds: [pruned-field /extra]}
  - {name: undeclared-in-a-role, old: [role], new: [{role: {extra: x}}], finds: [pruned-field /extra], fails: not declared}
  - {name: undeclared-in-a-custom-resource, old: [crd, gear], new: [crd, {gear: {spec: {extra: x}}}], finds: [pruned-field /spec/extra], fails: not declared}
  - {name: string-data, old: [*two-keys], new: [*one-key], unrun: flux diff does not deploy the old Secret}
  - {name: twice, old: [config], new: [config, config], finds: [colliding-objects /metadata/name], fails: already registered}
