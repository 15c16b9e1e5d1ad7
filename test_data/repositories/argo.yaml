# The form of a case is described in flux.yaml.
- name: nothing changes
  from: argo
  units: [0, 4, 0]

- name: a values file changes
  from: argo
  change: "echo 'app: front' > values/till.yaml"
  expect: ['finding immutable-field: Application argocd/till: Deployment till at values/till.yaml:1']
  units: [1, 3, 0]

- name: a parameter overrides the values, with Argo CD's variables
  from: argo
  change: "sed -i '/valueFiles/a\\      parameters: [{name: app, value: $ARGOCD_APP_NAMESPACE}]' argo/till.yaml"
  expect: ['finding immutable-field: Application argocd/till: Deployment till at argo/till.yaml:11']
  shows: '"till" -> "shop"'

- name: the values come from a second source
  from: argo
  with: |
    sed -i '/^  source:/,/valueFiles/d' argo/till.yaml
    cat >> argo/till.yaml <<'END'
      sources:
        - {repoURL: 'https://git.example.com/shop/fleet', path: charts/web, helm: {valueFiles: [$own/values/*.yaml, $own/none.yaml], ignoreMissingValueFiles: true}}
        - {repoURL: 'https://git.example.com/shop/fleet', ref: own}
    END
  change: "echo 'app: front' > values/till.yaml"
  expect: ['finding immutable-field: Application argocd/till: Deployment till at values/till.yaml:1']

- name: the override file beside a chart counts
  from: argo
  change: "echo 'helm: {parameters: [{name: app, value: front}]}' > charts/web/.argocd-source-till.yaml"
  expect: ['finding immutable-field: Application argocd/till: Deployment till at charts/web/.argocd-source-till.yaml:1']

- name: a generated Application is judged in its own namespace
  from: argo
  change: sed -i s/slow/fast/ teams/north/claim.yaml
  expect: ['finding immutable-field: Application argocd/team-north: PersistentVolumeClaim photos at teams/north/claim.yaml:7']
  units: [1, 3, 0]

- name: a generated Application goes with its folder
  from: argo
  change: rm -r teams/north
  expect: ['finding destructive-removal: Application argocd/team-north: PersistentVolumeClaim photos at HEAD:teams/north/claim.yaml:1']
  shows: Delete=false

- name: an ApplicationSet preserves what its Applications have
  from: argo
  with: 'echo "  syncPolicy: {preserveResourcesOnDeletion: true}" >> argo/teams.yaml'
  change: rm -r teams/north

- name: the mark against pruning does not hold when the Application goes
  from: argo
  with: "sed -i 's/{name: photos/& , annotations: {argocd.argoproj.io\\/sync-options: Prune=false}/' teams/north/claim.yaml"
  change: rm -r teams/north
  expect: ['finding destructive-removal: Application argocd/team-north: PersistentVolumeClaim photos at HEAD:teams/north/claim.yaml:1']

- name: the mark against deletion does
  from: argo
  with: "sed -i 's/{name: photos/& , annotations: {argocd.argoproj.io\\/sync-options: Delete=false}/' teams/north/claim.yaml"
  change: rm -r teams/north

- name: an Application without the finalizer leaves its objects
  from: argo
  with: "sed -i 's/, finalizers.*/}/' argo/till.yaml"
  change: rm argo/till.yaml

- name: a matrix of Go templates, with a file generator and a patch
  from: argo
  with: |
    echo '{shop: Till_One, class: slow}' > teams/south/config.json
    cat > argo/teams.yaml <<'END'
    apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: teams}
    spec:
      goTemplate: true
      generators:
        - matrix:
            generators:
              - git: {repoURL: 'https://git.example.com/shop/fleet', files: [{path: 'teams/**/config.json'}]}
              - list: {elements: [{stage: live}, {stage: test}]}
          selector: {matchLabels: {stage: live}}
      template:
        metadata: {name: '{{ .shop | normalize }}-{{ .stage }}'}
        spec:
          destination: {name: in-cluster, namespace: '{{ index .path.segments 1 }}'}
          source: {repoURL: 'https://git.example.com/shop/fleet', path: '{{ .path.path }}'}
      templatePatch: |
        spec:
          source:
            kustomize:
              patches:
                - target: {kind: PersistentVolumeClaim}
                  patch: '[{"op": "replace", "path": "/spec/storageClassName", "value": {{ .class | quote }}}]'
    END
  change: sed -i s/slow/fast/ teams/south/config.json
  expect: ['finding immutable-field: Application argocd/till-one-live: PersistentVolumeClaim photos at teams/south/config.json:1']

- name: a generator that asks the cluster is not checked, and its folders are judged on their own
  from: argo
  with: "sed -i 's/generators: .*/generators: [{clusters: {}}]/' argo/teams.yaml"
  change: sed -i s/slow/fast/ teams/south/claim.yaml
  expect:
    - 'finding immutable-field: kustomization teams/south: PersistentVolumeClaim photos at teams/south/claim.yaml:7'
    - 'notChecked not-checked: ApplicationSet argocd/teams at argo/teams.yaml:4'

- name: two Applications claim one object
  from: argo
  change: "sed 's/name: till,/name: desk,/; s/valueFiles.*/releaseName: till/' argo/till.yaml > argo/desk.yaml"
  expect:
    - 'finding colliding-objects: Application argocd/desk: Deployment till at charts/web/templates/web.yaml'
    - 'finding colliding-objects: Application argocd/desk: PersistentVolumeClaim till-data at charts/web/templates/web.yaml'

- name: they go to different clusters
  from: argo
  change: "sed 's/name: till,/name: desk,/; s/valueFiles.*/releaseName: till/; s/kubernetes.default.svc/east.example.com/' argo/till.yaml > argo/desk.yaml"

- name: the sync options of the Application choose the applier
  from: argo
  with: "sed -i 's/syncPolicy: {/&syncOptions: [ServerSideApply=true], /' argo/till.yaml"
  change: "sed -i 's/^  selector:/  strategy: {type: Recreate}\\n&/' charts/web/templates/web.yaml"
  expect: ['finding clashing-fields: Application argocd/till: Deployment till at charts/web/templates/web.yaml:5']

- name: without them the same change passes
  from: argo
  change: "sed -i 's/^  selector:/  strategy: {type: Recreate}\\n&/' charts/web/templates/web.yaml"

- name: a plugin is not run, and the chart is judged on its own
  from: argo
  with: "sed -i 's/    helm:/    plugin: {name: vault}/; /valueFiles/d' argo/till.yaml"
  change: |
    sed -i 's/app: web/app: front/' charts/web/values.yaml
  expect:
    - 'finding immutable-field: chart charts/web: Deployment web at charts/web/values.yaml:1'
    - 'notChecked not-checked: Application argocd/till at argo/till.yaml:6'

- name: a chart makes the Applications
  from: argo
  with: |
    mkdir -p apps/templates; echo '{apiVersion: v2, name: apps, version: 1.0.0}' > apps/Chart.yaml; echo 'app: till' > apps/values.yaml
    sed 's/valueFiles.*/valuesObject: {app: {{ .Values.app }}}/' argo/till.yaml > apps/templates/till.yaml
    sed 's/name: root/name: apps/; s/path: argo/path: apps/' argo/root.yaml > argo/till.yaml
  change: "echo 'app: front' > apps/values.yaml"
  expect: ['finding immutable-field: Application argocd/till: Deployment till at apps/values.yaml:1']

- name: empty options do not choose the tool
  from: argo
  with: |
    sed -i 's/    helm:/    directory: {recurse: false}/; /valueFiles/d' argo/till.yaml
  change: sed -i s/1Gi/500Mi/ charts/web/values.yaml
  expect: ['finding immutable-field: Application argocd/till: PersistentVolumeClaim till-data at charts/web/values.yaml:3']

- name: one folder defines the same Application for two clusters
  from: argo
  with: |
    rm argo/root.yaml; sed s,values/till,values/test, argo/till.yaml > argo/test.yaml; cp values/till.yaml values/test.yaml
  change: "echo 'app: front' > values/till.yaml"
  expect: ['finding immutable-field: Application till of argo/till.yaml: Deployment till at values/till.yaml:1']

- name: an Application lies in its chart's folder
  from: argo
  with: mv argo/till.yaml charts/web/application.yaml
  change: "echo 'app: front' > values/till.yaml"
  expect: ['finding immutable-field: Application till: Deployment till at values/till.yaml:1']

- name: a Go template reads a member of what is missing
  from: argo
  with: |
    sed -i 's/^spec:/&\n  goTemplate: true/; s/{{path.basename}}/{{ .names.short | default .path.basename }}/; s/{{ path.1. }}/shop-{{ .path.basename }}/; s/{{path}}/{{ .path.path }}/' argo/teams.yaml
  change: sed -i s/slow/fast/ teams/north/claim.yaml
  expect: ['finding immutable-field: Application argocd/team-north: PersistentVolumeClaim photos at teams/north/claim.yaml:7']

- name: an Application that a deployed kustomization leaves out need not render
  from: argo
  with: |
    echo 'resources: [root.yaml, teams.yaml]' > argo/kustomization.yaml
  change: sed -i s,charts/web,charts/gone, argo/till.yaml
  expect: ['notChecked not-checked: Application till at argo/till.yaml:6']

- name: an Application is not emptied without a sync by hand
  from: argo
  change: "echo 'resources: []' > teams/south/kustomization.yaml"
  expect: ['note destructive-removal: Application argocd/team-south: PersistentVolumeClaim photos at teams/south/kustomization.yaml:1']

- name: an Application that is commented out need not render
  from: argo
  with: |
    rm argo/root.yaml; printf 'resources:\n  - teams.yaml\n  # - till.yaml\n' > argo/kustomization.yaml
  change: sed -i s,charts/web,charts/gone, argo/till.yaml
  expect: ['notChecked not-checked: Application till at argo/till.yaml:6']
