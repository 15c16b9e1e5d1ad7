# Each case commits a repository, runs the shell commands in `change`, and then runs the gate with `flags`.
# `expect` has a line for each entry of the report, but for missing CRDs. `units` is judged, unchanged and not checked.
- name: nothing changes
  from: flux
  units: [0, 4, 0]

- name: a value of a HelmRelease is pointed at, and not the one beside it
  from: flux
  change: |
    sed -i 's/one/two/; s/app: till/app: front/' apps/till/release.yaml
  expect: ['finding immutable-field: HelmRelease shop/till: Deployment till at apps/till/release.yaml:9']
  units: [2, 2, 0]

- name: a chart of the repository changes under a Kustomization that has not
  from: flux
  change: |
    sed -i 's/size: 1Gi/size: 500Mi/' charts/web/values.yaml
  expect: ['finding immutable-field: HelmRelease shop/till: PersistentVolumeClaim till-data at charts/web/values.yaml:3']
  units: [1, 3, 0]

- name: a variable changes in another unit
  from: flux
  change: sed -i s/slow/fast/ clusters/live/settings.yaml
  expect: ['finding immutable-field: Kustomization flux-system/album: PersistentVolumeClaim photos at clusters/live/settings.yaml:5']

- name: a variable that no unit uses affects none
  from: flux
  change: sed -i s/one/two/ clusters/live/settings.yaml
  units: [1, 3, 0]

- name: a variable from a Secret is judged and never shown
  from: flux
  with: sed -i 's/ConfigMap/Secret/; s/^data:/stringData:/; s/slow/hunter-one/' clusters/live/{settings,album}.yaml
  change: sed -i s/hunter-one/hunter-two/ clusters/live/settings.yaml
  expect: ['finding immutable-field: Kustomization flux-system/album: PersistentVolumeClaim photos at clusters/live/settings.yaml:5']
  never: hunter

- name: a variable that is not in the repository is not guessed
  from: flux
  with: rm clusters/live/settings.yaml
  change: sed -i 's/{CLASS}/{TIER:=fast}/' apps/album/claim.yaml
  expect: ['notChecked not-checked: Kustomization flux-system/album: PersistentVolumeClaim photos at apps/album/claim.yaml:7']

- name: an unknown variable reaches a chart as a placeholder
  from: flux
  with: |
    echo "  postBuild: {substituteFrom: [{kind: Secret, name: vault}]}" >> clusters/live/till.yaml
    sed -i 's/app. till/app: ${APP}/' apps/till/release.yaml
  change: sed -i s/one/two/ apps/till/release.yaml
  expect:
    - 'note not-checked: Kustomization flux-system/till: HelmRelease till at apps/till/release.yaml:1'
    - 'notChecked not-checked: HelmRelease shop/till: Deployment till at charts/web/templates/web.yaml'
    - 'notChecked not-checked: HelmRelease shop/till: Deployment till at charts/web/templates/web.yaml'

- name: values come from a ConfigMap that another unit generates
  from: flux
  with: |
    sed -i '/app: till/d' apps/till/release.yaml
    echo "  valuesFrom: [{kind: ConfigMap, name: shared}]" >> apps/till/release.yaml
    echo "app: till" > apps/album/shared.txt
    echo "configMapGenerator: [{name: shared, files: [values.yaml=shared.txt], options: {disableNameSuffixHash: true}}]" > apps/album/kustomization.yaml
  change: "echo 'app: front' > apps/album/shared.txt"
  expect: ['finding immutable-field: HelmRelease shop/till: Deployment till at apps/album/shared.txt:1']

- name: values that are not in the repository make a chart's own change a note
  from: flux
  with: 'echo "  valuesFrom: [{kind: Secret, name: vault}]" >> apps/till/release.yaml'
  change: |
    sed -i 's/size: 1Gi/size: 500Mi/' charts/web/values.yaml
  expect:
    - 'note immutable-field: HelmRelease shop/till: PersistentVolumeClaim till-data at charts/web/values.yaml:3'
    - 'notChecked not-checked: HelmRelease shop/till at apps/till/release.yaml:5'

- name: they do not undo a change of the values that override them
  from: flux
  with: 'echo "  valuesFrom: [{kind: Secret, name: vault}]" >> apps/till/release.yaml'
  change: |
    sed -i 's/app: till/app: front/' apps/till/release.yaml
  expect:
    - 'finding immutable-field: HelmRelease shop/till: Deployment till at apps/till/release.yaml:9'
    - 'notChecked not-checked: HelmRelease shop/till at apps/till/release.yaml:5'

- name: a post-renderer changes a claim
  from: flux
  change: |
    cat >> apps/till/release.yaml <<END
      postRenderers:
        - kustomize:
            patches:
              - target: {kind: PersistentVolumeClaim}
                patch: '[{"op": "add", "path": "/spec/volumeMode", "value": "Block"}]'
    END
  expect: ['finding immutable-field: HelmRelease shop/till: PersistentVolumeClaim till-data at apps/till/release.yaml:14']

- name: a patch of the Kustomization reaches its HelmRelease
  from: flux
  change: |
    cat >> clusters/live/till.yaml <<END
      patches:
        - target: {kind: HelmRelease}
          patch: '[{"op": "replace", "path": "/spec/values/app", "value": "front"}]'
    END
  expect: ['finding immutable-field: HelmRelease shop/till: Deployment till at clusters/live/till.yaml:11']

- name: a component of the Kustomization is built with it
  from: flux
  with: |
    mkdir -p parts/block
    cat > parts/block/kustomization.yaml <<END
    kind: Component
    patches: [{target: {kind: PersistentVolumeClaim}, patch: '[{"op": "add", "path": "/spec/volumeMode", "value": "Block"}]'}]
    END
  change: 'echo "  components: [../../parts/block]" >> clusters/live/album.yaml'
  expect: ['finding immutable-field: Kustomization flux-system/album: PersistentVolumeClaim photos at clusters/live/album.yaml:10']

- name: an application moves to another folder
  from: flux
  change: mv apps/album apps/gallery; sed -i s,apps/album,apps/gallery, clusters/live/album.yaml
  units: [2, 2, 0]

- name: the cluster's folder is renamed, and a claim changes with it
  from: flux
  change: mv clusters/live clusters/main; sed -i 's,clusters/live,clusters/main,; s/slow/fast/' clusters/main/*
  expect: ['finding immutable-field: Kustomization flux-system/album: PersistentVolumeClaim photos at clusters/main/settings.yaml:5']

- name: an application is retired, and its files stay
  from: flux
  change: rm clusters/live/till.yaml
  expect:
    - 'finding destructive-removal: HelmRelease shop/till: PersistentVolumeClaim till-data at HEAD:charts/web/templates/web.yaml'
    - 'note destructive-removal: Kustomization flux-system/flux-system: Kustomization till at HEAD:clusters/live/till.yaml:1'
    - 'note destructive-removal: Kustomization flux-system/till: HelmRelease till at HEAD:apps/till/release.yaml:1'

- name: a release is commented out
  from: flux
  change: "sed -i 's/  - release/  # - release/' apps/till/kustomization.yaml"
  expect:
    - 'finding destructive-removal: HelmRelease shop/till: PersistentVolumeClaim till-data at apps/till/kustomization.yaml:2'
    - 'note destructive-removal: Kustomization flux-system/till: HelmRelease till at apps/till/kustomization.yaml:2'

- name: a Kustomization that orphans its objects is retired
  from: flux
  with: 'echo "  deletionPolicy: Orphan" >> clusters/live/album.yaml'
  change: rm -r clusters/live/album.yaml apps/album

- name: a pruning Kustomization is renamed
  from: flux
  change: |
    sed -i 's/name: album/name: gallery/' clusters/live/album.yaml
  expect:
    - 'finding destructive-removal: Kustomization flux-system/album: PersistentVolumeClaim photos at clusters/live/album.yaml:3'
    - 'finding destructive-removal: Kustomization flux-system/flux-system: Kustomization album at clusters/live/album.yaml:3'

- name: a release gets another name
  from: flux
  change: 'echo "  releaseName: desk" >> apps/till/release.yaml'
  expect:
    - 'finding destructive-removal: HelmRelease shop/till: PersistentVolumeClaim till-data at apps/till/release.yaml:10'
    - 'finding destructive-removal: Kustomization flux-system/till: HelmRelease till at apps/till/release.yaml:10'

- name: a claim moves to another Kustomization, which changes it
  from: flux
  change: |
    sed 's/${CLASS}/fast/' apps/album/claim.yaml > apps/till/claim.yaml; rm apps/album/claim.yaml; touch apps/album/.keep
    echo "  - claim.yaml" >> apps/till/kustomization.yaml
  expect:
    - 'finding immutable-field: Kustomization flux-system/till: PersistentVolumeClaim photos at apps/till/claim.yaml:7'
    - 'note destructive-removal: Kustomization flux-system/album: PersistentVolumeClaim photos at HEAD:apps/album/claim.yaml:1'

- name: a second unit claims an object of an unchanged one
  from: flux
  change: sed 's/${CLASS}/slow/' apps/album/claim.yaml > apps/till/claim.yaml; echo "  - claim.yaml" >> apps/till/kustomization.yaml
  expect: ['finding colliding-objects: Kustomization flux-system/till: PersistentVolumeClaim photos at apps/till/claim.yaml:1']

- name: a unit claims an object of an unchanged release
  from: flux
  change: sed 's/photos/till-data/' apps/album/claim.yaml > apps/album/other.yaml
  expect: ['finding colliding-objects: Kustomization flux-system/album: PersistentVolumeClaim till-data at apps/album/other.yaml:1']

- name: a unit asks for the node port of an unchanged one
  from: flux
  with: |
    echo '{apiVersion: v1, kind: Service, metadata: {name: door}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30500}]}}' > apps/album/door.yaml
  change: sed s/door/gate/ apps/album/door.yaml > apps/till/gate.yaml; echo "  - gate.yaml" >> apps/till/kustomization.yaml
  expect: ['finding colliding-objects: Kustomization flux-system/till: Service gate at apps/till/gate.yaml:1']

- name: two clusters deploy the same application
  from: flux
  change: cp -r clusters/live clusters/test; sed -i 's,clusters/live,clusters/test,; s/slow/fast/' clusters/test/*
  units: [4, 4, 0]

- name: the CRD of an unchanged chart serves another unit
  from: flux
  with: mkdir charts/web/crds; cp "$TEST_DATA/widget-crd.yaml" charts/web/crds
  change: "echo '{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {color: red}}' > apps/album/widget.yaml"
  expect: ['finding pruned-field: Kustomization flux-system/album: Widget a at apps/album/widget.yaml:1']

- name: a changed CRD affects the unchanged units that have its objects
  from: flux
  with: |
    cat > apps/till/crd.yaml <<END
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: lamps.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Lamp, plural: lamps}
      versions:
        - name: v1
          served: true
          storage: true
          schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {on: {type: boolean}, watts: {type: integer}}}}}}
    END
    sed -i 's/{on:/{lit:/' apps/till/crd.yaml
    echo "  - crd.yaml" >> apps/till/kustomization.yaml
    echo '{apiVersion: example.com/v1, kind: Lamp, metadata: {name: a}, spec: {watts: 9}}' > apps/album/lamp.yaml
  change: "sed -i 's/, watts: {type: integer}//' apps/till/crd.yaml"
  expect:
    - 'finding lossy-crd: Kustomization flux-system/till: CustomResourceDefinition lamps.example.com at apps/till/crd.yaml:12'
    - 'finding pruned-field: Kustomization flux-system/album: Lamp a at apps/album/lamp.yaml:1'

- name: a missing path is an error, and the other units are judged
  from: flux
  change: |
    sed -i s,apps/album,apps/albun, clusters/live/album.yaml; sed -i 's/app: till/app: front/' apps/till/release.yaml
  expect: ['finding immutable-field: HelmRelease shop/till: Deployment till at apps/till/release.yaml:9']
  errors: ['Kustomization flux-system/album: its path apps/albun does not exist']

- name: a parent that fails does not retire its units
  from: flux
  change: echo "  - gone.yaml" >> apps/till/kustomization.yaml
  errors: ['Kustomization flux-system/till: apps/till/gone.yaml does not exist']

- name: the change mends a unit that did not render
  from: flux
  with: echo "  - gone.yaml" >> apps/till/kustomization.yaml
  change: sed -i /gone/d apps/till/kustomization.yaml
  expect: ['notChecked not-checked: Kustomization flux-system/till at clusters/live/till.yaml:4']

- name: a unit that was broken before does not fail another change
  from: flux
  with: echo "  - gone.yaml" >> apps/till/kustomization.yaml
  change: sed -i s/one/two/ clusters/live/settings.yaml
  expect: ['notChecked not-checked: Kustomization flux-system/till at clusters/live/till.yaml:4']

- name: Kustomizations deploy one another
  from: flux
  change: |
    cp clusters/live/sync.yaml apps/album/; sed -i /targetNamespace/d clusters/live/album.yaml; sed -i 's/{name: photos/{namespace: shop, name: photos/' apps/album/claim.yaml
  errors: ['Kustomization flux-system/album: Kustomizations deploy one another in a cycle: Kustomization flux-system/flux-system -> Kustomization flux-system/album ->']
  expect:
    - 'finding colliding-objects: Kustomization flux-system/album: GitRepository flux-system at apps/album/sync.yaml:1'
    - 'finding colliding-objects: Kustomization flux-system/album: Kustomization flux-system at apps/album/sync.yaml:6'

- name: Kustomizations wait for one another
  from: flux
  with: 'echo "  dependsOn: [{name: album}]" >> clusters/live/till.yaml'
  change: 'echo "  dependsOn: [{name: till}]" >> clusters/live/album.yaml'
  errors: ['Kustomization flux-system/album: its dependsOn is a cycle']
  expect: ['notChecked not-checked: Kustomization flux-system/till at clusters/live/till.yaml:4']

- name: a source is another repository, although the path exists here
  from: flux
  with: |
    echo '{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: theirs, namespace: flux-system}, spec: {url: "https://git.example.com/them/fleet"}}' > clusters/live/theirs.yaml
    sed -i 's/GitRepository, name. flux-system/GitRepository, name:  theirs/' clusters/live/album.yaml
  change: sed -i 's/shop/mall/' clusters/live/album.yaml
  expect: ['notChecked not-checked: Kustomization flux-system/album at clusters/live/album.yaml:4']
  units: [1, 3, 1]

- name: files that Flux ignores are not built
  from: flux
  change: "echo 'not: a manifest' > apps/album/notes.yaml; echo notes.yaml > apps/.sourceignore"
  units: [0, 4, 0]

- name: an excluded unit is not judged
  from: flux
  change: sed -i s/1Gi/500Mi/ apps/album/claim.yaml
  flags: --exclude apps/album
  units: [0, 3, 0]

- name: broken YAML is named by its line
  from: flux
  change: sed -i 's/^    tag/\ttag/' apps/till/release.yaml
  errors: ['Kustomization flux-system/till: apps/till/release.yaml:8: invalid YAML']

- name: a definition is found beside a document that is a template
  from: flux
  with: |
    rm clusters/live/sync.yaml; printf -- '---\nkind: {{ kind }} {{ more }}\napiVersion: v1\n' >> clusters/live/till.yaml
  change: |
    sed -i 's/app: till/app: front/' apps/till/release.yaml
  expect: ['finding immutable-field: HelmRelease shop/till: Deployment till at apps/till/release.yaml:9']

- name: a patch gives a release the values file that changes
  from: flux
  with: |
    cp charts/web/values.yaml sizes.yaml
    cat >> clusters/live/till.yaml <<END
      patches:
        - target: {kind: HelmRelease}
          patch: '[{"op": "add", "path": "/spec/chart/spec/valuesFiles", "value": ["sizes.yaml"]}]'
    END
  change: sed -i s/1Gi/500Mi/ sizes.yaml
  expect: ['finding immutable-field: HelmRelease shop/till: PersistentVolumeClaim till-data at sizes.yaml:3']

- name: a release reaches its chart through a HelmChart of another unit
  from: flux
  with: |
    echo '{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart, metadata: {name: shared}, spec: {chart: charts/web, sourceRef: {kind: GitRepository, name: flux-system}}}' > apps/album/chart.yaml
    sed -i '/^  chart:/,/sourceRef/c\  chartRef: {kind: HelmChart, name: shared}' apps/till/release.yaml
    rm -f charts/web/values.yaml; sed -i 's/.Values.size/"1Gi"/' charts/web/templates/web.yaml
  change: sed -i s/1Gi/500Mi/ charts/web/templates/web.yaml
  expect: ['finding immutable-field: HelmRelease shop/till: PersistentVolumeClaim till-data at charts/web/templates/web.yaml:13']

- name: a release's chart makes the Kustomization that changes
  from: flux
  with: mv clusters/live/album.yaml charts/web/templates/
  change: sed -i s/1Gi/500Mi/ apps/album/claim.yaml
  expect: ['finding immutable-field: Kustomization flux-system/album: PersistentVolumeClaim photos at apps/album/claim.yaml:6']

- name: a variable is made of another
  from: flux
  with: |
    sed -i 's/CLASS: slow/CLASS: ssd-${TIER}/' clusters/live/settings.yaml
    echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: tiers, namespace: flux-system}, data: {TIER: low}}' > clusters/live/tiers.yaml
    sed -i 's/prune: true,/& postBuild: {substituteFrom: [{kind: ConfigMap, name: tiers}]},/' clusters/live/sync.yaml
  change: sed -i s/low/high/ clusters/live/tiers.yaml
  expect: ['finding immutable-field: Kustomization flux-system/album: PersistentVolumeClaim photos at clusters/live/tiers.yaml:1']
  shows: '"ssd-low" -> "ssd-high"'

- name: a long value of a Secret is hidden although it is cut short and in another case
  from: flux
  with: |
    sed -i 's/ConfigMap/Secret/; s/^data:/stringData:/; s/slow/HUNTER-HUNTER-HUNTER-HUNTER-HUNTER-HUNTER-HUNTER-ONE/' clusters/live/{settings,album}.yaml
    sed -i 's/CLASS/CLASS,,/' apps/album/claim.yaml
  change: sed -i s/ONE/TWO/ clusters/live/settings.yaml
  expect: ['finding immutable-field: Kustomization flux-system/album: PersistentVolumeClaim photos at clusters/live/settings.yaml:5']
  never: hunter

- name: a script's own braces fail Flux
  from: flux
  change: |
    echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: script}, data: {run: "echo ${list[0]}"}}' > apps/album/script.yaml
  errors: ['Kustomization flux-system/album: ConfigMap script has a ${ that is no variable']

- name: Flux reads a number in its kustomization as a string
  from: flux
  change: |
    echo 'images: [{name: web, newTag: 1.25}]' >> apps/till/kustomization.yaml
  units: [1, 3, 0]

- name: a release's replicas are handed to an autoscaler of the unit around it
  from: flux
  with: |
    sed -i 's/^  selector:/  {{ with .Values.replicas }}replicas: {{ . }}{{ end }}\n&/' charts/web/templates/web.yaml
    echo '    replicas: 5' >> apps/till/release.yaml
  change: |
    sed -i /replicas/d apps/till/release.yaml; echo '  - scaler.yaml' >> apps/till/kustomization.yaml
    echo '{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: till}, spec: {minReplicas: 3, maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: till}}}' > apps/till/scaler.yaml
  expect: ['finding colliding-objects: HelmRelease shop/till: Deployment till at apps/till/release.yaml:9']

- name: two clusters move at once, and one of them changes
  from: flux
  with: cp -r clusters/live clusters/test; sed -i 's,clusters/live,clusters/test,' clusters/test/*
  change: mv clusters sites; sed -i s,clusters/,sites/, sites/*/sync.yaml; sed -i s/slow/fast/ sites/test/settings.yaml
  flags: --prune
  expect: ['finding immutable-field: Kustomization flux-system/album of sites/test: PersistentVolumeClaim photos at sites/test/settings.yaml:5']

- name: a fork's change is not taken for no change
  from: flux
  change: git remote set-url origin https://git.example.com/me/fleet; sed -i s/1Gi/2Gi/ apps/album/claim.yaml
  expect:
    - 'notChecked not-checked: Kustomization flux-system/album at clusters/live/album.yaml:4'
    - 'notChecked not-checked: manifests in apps/album: PersistentVolumeClaim photos at apps/album/claim.yaml:6'
    - 'notChecked not-checked: manifests in apps/album: PersistentVolumeClaim photos at apps/album/claim.yaml:7'
