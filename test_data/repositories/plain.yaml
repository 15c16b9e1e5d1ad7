# The form of a case is described in flux.yaml.
- name: nothing changes, and what git ignores does not count
  from: plain
  with: echo local > .gitignore
  change: "mkdir local; echo 'kind: [apiVersion' > local/a.yaml"
  units: [0, 4, 0]

- name: a chart is judged with its defaults and its test values, and says each thing once
  from: plain
  change: sed -i s/1Gi/500Mi/ charts/web/values.yaml
  expect: ['finding immutable-field: chart charts/web: PersistentVolumeClaim web-data at charts/web/values.yaml:3']
  units: [2, 2, 0]

- name: only the test values show a fault
  from: plain
  change: "echo 'app: huge' > charts/web/ci/large-values.yaml"
  expect: ['finding immutable-field: chart charts/web with ci/large-values.yaml: Deployment web at charts/web/ci/large-values.yaml:1']
  units: [1, 3, 0]

- name: a chart moves and changes
  from: plain
  change: |
    mv charts stable; sed -i 's/app: web/app: front/' stable/web/values.yaml
  expect: ['finding immutable-field: chart stable/web: Deployment web at stable/web/values.yaml:1']

- name: a chart is retired
  from: plain
  change: rm -r charts

- name: a library chart changes the chart that depends on it
  from: plain
  with: |
    mkdir -p charts/lib/templates; echo '{apiVersion: v2, name: lib, version: 1.0.0, type: library}' > charts/lib/Chart.yaml
    echo '{{ define "size" }}1Gi{{ end }}' > charts/lib/templates/_size.tpl
    echo "dependencies: [{name: lib, version: 1.0.0, repository: 'file://../lib'}]" >> charts/web/Chart.yaml
    sed -i 's/.Values.size/include "size" ./' charts/web/templates/web.yaml
  change: sed -i s/1Gi/500Mi/ charts/lib/templates/_size.tpl
  expect: ['finding immutable-field: chart charts/web: PersistentVolumeClaim web-data at charts/lib/templates/_size.tpl:1']

- name: a chart that has always needed a value is not checked without it
  from: plain
  with: |
    echo '{{ $_ := required "give a host" .Values.host }}' > charts/web/templates/host.yaml; echo 'host: a' >> charts/web/ci/large-values.yaml
  change: sed -i s/one/two/ charts/web/values.yaml
  expect: ['notChecked not-checked: chart charts/web at charts/web/Chart.yaml']
  units: [1, 2, 1]

- name: a chart that begins to need one is an error
  from: plain
  change: |
    echo '{{ $_ := required "give a host" .Values.host }}' > charts/web/templates/host.yaml; echo 'host: a' >> charts/web/ci/large-values.yaml
  errors: ['chart charts/web: helm failed']

- name: a chart that demands an operator's API is told that it is served
  from: plain
  with: |
    echo '{{ if not (.Capabilities.APIVersions.Has "metrics.example.com/v1") }}{{ fail "install the operator" }}{{ end }}' > charts/web/templates/api.yaml
  change: sed -i s/one/two/ charts/web/values.yaml
  units: [2, 2, 0]

- name: a base is judged in each overlay
  from: plain
  change: sed -i s/slow/fast/ base/claim.yaml
  expect: ['finding immutable-field: kustomization overlays/north: PersistentVolumeClaim photos at base/claim.yaml:7']
  units: [1, 3, 0]

- name: an overlay moves, and nothing is pruned
  from: plain
  change: mv overlays/north overlays/polar
  flags: --prune

- name: an overlay is retired, and its base does not take over
  from: plain
  change: rm -r overlays
  flags: --prune
  expect: ['finding destructive-removal: kustomization overlays/north: PersistentVolumeClaim photos at HEAD:base/claim.yaml:1']

- name: manifests become a kustomization that changes them
  from: plain
  change: |
    cat > manifests/kustomization.yaml <<END
    resources: [claim.yaml]
    patches: [{target: {kind: PersistentVolumeClaim}, patch: '[{"op": "add", "path": "/spec/volumeMode", "value": "Block"}]'}]
    END
  expect: ['finding immutable-field: kustomization manifests: PersistentVolumeClaim photos at manifests/kustomization.yaml:2']

- name: a folder has one object in two versions
  from: plain
  with: sed s/slow/other/ manifests/claim.yaml > manifests/claim-large.yaml
  change: sed -i s/slow/fast/ manifests/claim.yaml
  expect: ['finding immutable-field: manifests in manifests: PersistentVolumeClaim photos at manifests/claim.yaml:7']

- name: a file that its kustomization does not list gives only notes
  from: plain
  with: sed s/photos/spare/ base/claim.yaml > base/spare.yaml
  change: sed -i s/slow/fast/ base/spare.yaml
  expect: ['note immutable-field: manifests in base: PersistentVolumeClaim spare at base/spare.yaml:7']

- name: a claim may be in the part that is not fetched
  from: plain
  change: "echo 'resources: [https://git.example.com/them/base.yaml]' > base/kustomization.yaml; rm base/claim.yaml"
  flags: --prune
  expect: ['notChecked not-checked: kustomization overlays/north at overlays/north/kustomization.yaml']

- name: kustomizations include one another
  from: plain
  change: "echo 'resources: [claim.yaml, ../overlays/north]' > base/kustomization.yaml"
  errors: ['include one another in a cycle']

- name: a kustomization at the top is one unit among those that the repository defines
  from: flux
  with: "echo 'resources: [clusters/live/sync.yaml]' > kustomization.yaml"
  change: |
    sed -i 's/app: till/app: front/' apps/till/release.yaml
  expect: ['finding immutable-field: HelmRelease shop/till: Deployment till at apps/till/release.yaml:9']

- name: a kustomization at the top does not hide a chart
  from: plain
  with: "echo 'resources: [overlays/north]' > kustomization.yaml"
  change: sed -i s/1Gi/500Mi/ charts/web/values.yaml
  expect: ['finding immutable-field: chart charts/web: PersistentVolumeClaim web-data at charts/web/values.yaml:3']

- name: a patch may be for the part that is not fetched
  from: plain
  change: |
    echo 'resources: [https://git.example.com/them/base.yaml]' > base/kustomization.yaml
    echo 'patches: [{path: claim.yaml}]' >> base/kustomization.yaml
  expect: ['notChecked not-checked: kustomization overlays/north at overlays/north/kustomization.yaml']

- name: a kustomization gets its first overlay
  from: plain
  with: rm -r overlays
  change: |
    mkdir live; echo 'resources: [../base]' > live/kustomization.yaml; sed -i s/slow/fast/ base/claim.yaml
  expect: ['notChecked not-checked: kustomization live at live/kustomization.yaml']

- name: a transformer names a file above its kustomization
  from: plain
  change: |
    echo '[{"op": "add", "path": "/spec/volumeMode", "value": "Block"}]' > overlays/block.json
    echo '{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: ../block.json, target: {name: photos}}' > overlays/north/edit.yaml
    echo 'transformers: [edit.yaml]' >> overlays/north/kustomization.yaml
  expect: ['finding immutable-field: kustomization overlays/north: PersistentVolumeClaim photos at overlays/block.json:1']

- name: a fault that OLD had too points at its template
  from: plain
  with: |
    sed -i 's/accessModes/mode: a, &/' charts/web/templates/web.yaml
  change: sed -i s/one/two/ charts/web/values.yaml
  expect: ['finding pruned-field: chart charts/web: PersistentVolumeClaim web-data at charts/web/templates/web.yaml']

- name: a link that leaves the repository and has not changed fails no change
  from: plain
  with: ln -s $OUTSIDE docs
  change: sed -i s/one/two/ charts/web/values.yaml
  units: [2, 2, 0]

- name: an excluded file of a kustomization gives no finding
  from: plain
  change: sed -i s/slow/fast/ base/claim.yaml
  flags: --exclude base/claim.yaml
