# The form of a case is described in flux.yaml. $OUTSIDE is a folder beside the repository. It has a manifest, a
# kustomization, values and a schema, each with the word that no report may show, and a program that must not run.
- name: a resource above the repository
  from: plain
  change: "echo 'resources: [../../outside/object.yaml]' > base/kustomization.yaml"
  errors: [leads outside the repository]

- name: a base at an absolute path, under a key in another case
  from: plain
  change: 'echo "Bases: [$OUTSIDE]" >> base/kustomization.yaml'
  errors: [leads outside the repository]

- name: a base in a local git repository
  from: plain
  change: 'echo "components: [file://$OUTSIDE]" >> base/kustomization.yaml'
  errors: [leads outside the repository]

- name: a generator's file in git's own folder
  from: plain
  change: "echo 'configMapGenerator: [{name: a, files: [../.git/config]}]' >> base/kustomization.yaml"
  errors: [leads outside the repository]

- name: a file that git ignores
  from: plain
  with: echo credentials.yaml > .gitignore
  change: "cp $OUTSIDE/object.yaml base/credentials.yaml; echo 'resources: [credentials.yaml]' > base/kustomization.yaml"
  errors: [base/credentials.yaml does not exist]

- name: a transformer's own file
  from: plain
  change: |
    echo "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: $OUTSIDE/object.yaml}" > base/edit.yaml
    echo 'transformers: [edit.yaml]' >> base/kustomization.yaml
  errors: [leads outside the repository]

- name: a link among the manifests
  from: plain
  change: ln -s $OUTSIDE/object.yaml manifests/link.yaml
  errors: [leads outside the repository]

- name: a link in a chart
  from: plain
  change: ln -s $OUTSIDE/object.yaml charts/web/templates/link.yaml
  errors: ['chart charts/web: charts/web/templates/link.yaml leads outside', 'with ci/large-values.yaml: charts/web/templates/link.yaml leads outside']

- name: the same link, where the command names the chart
  from: plain
  change: ln -s $OUTSIDE/object.yaml charts/web/templates/link.yaml
  path: charts/web
  errors: [leads outside the repository]

- name: a file above the repository, where the command names the kustomization
  from: plain
  change: "echo 'resources: [../../outside/object.yaml]' > base/kustomization.yaml"
  path: base
  errors: [leads outside the repository]

- name: a dependency in a folder outside
  from: plain
  change: "rm -r charts/web/ci; echo \"dependencies: [{name: a, repository: 'file://$OUTSIDE'}]\" >> charts/web/Chart.yaml"
  errors: [leads outside the repository]

- name: a schema that refers to a file
  from: plain
  change: 'echo "{\"\$ref\": \"file://$OUTSIDE/schema.json\"}" > charts/web/values.schema.json'
  units: [2, 2, 0]

- name: a plugin that is a program
  from: plain
  change: |
    cp $OUTSIDE/program base/
    echo "{apiVersion: example.com/v1, kind: Run, metadata: {name: a, annotations: {config.kubernetes.io/function: 'exec: {path: ./program}'}}}" > base/run.yaml
    echo 'generators: [run.yaml]' >> base/kustomization.yaml
  expect: ['notChecked not-checked: kustomization overlays/north at overlays/north/kustomization.yaml']

- name: a kustomization's chart with values from outside
  from: plain
  change: 'cp -r charts base/; echo "helmCharts: [{name: web, valuesFile: $OUTSIDE/values.yaml}]" >> base/kustomization.yaml'
  errors: [leads outside the repository]

- name: a Kustomization's path above the repository
  from: flux
  change: sed -i s,./apps/album,../outside, clusters/live/album.yaml
  errors: ['Kustomization flux-system/album: its path ../outside leads outside the repository']

- name: a HelmRelease's values file above the repository
  from: flux
  change: "sed -i 's,{chart: ./charts/web,&\\, valuesFiles: [../outside/values.yaml],' apps/till/release.yaml"
  errors: ['HelmRelease shop/till: ../outside/values.yaml leads outside the repository']

- name: a release whose name is a flag
  from: argo
  change: 'sed -i "s,valueFiles.*,releaseName: --post-renderer=$OUTSIDE/program," argo/till.yaml'
  errors: ['Application argocd/till: helm failed']

- name: a second file in the name of a file parameter
  from: argo
  change: "sed -i \"/valueFiles/a\\      fileParameters: [{name: 'app=$OUTSIDE/values.yaml,tag', path: Chart.yaml}]\" argo/till.yaml; sed -i 's/.Values.app | quote/.Values.app | trunc 10 | quote/' charts/web/templates/web.yaml"
  expect: ['finding immutable-field: Application argocd/till: Deployment till at charts/web/templates/web.yaml:5']
  shows: '-> "apiVersion"'

- name: a values file that needs a plugin
  from: argo
  change: sed -i s,/values/till.yaml,secrets://../outside/values.yaml, argo/till.yaml
  expect: ['notChecked not-checked: Application argocd/till at argo/till.yaml:6']

- name: a schema whose reference only ends like that of a draft
  from: plain
  change: 'echo "{\"\$ref\": \"file://$OUTSIDE/schema.json?://json-schema.org/\"}" > charts/web/values.schema.json'
  units: [2, 2, 0]

- name: a kustomization that rewrites the configuration of a transformer
  from: plain
  change: |
    mkdir base/edits; echo 'transformers: [edits]' >> base/kustomization.yaml
    echo '{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}}' > base/edits/edit.yaml
    echo "{resources: [edit.yaml], patches: [{target: {name: a}, patch: '[{op: add, path: /path, value: $OUTSIDE/object.yaml}]'}]}" > base/edits/kustomization.yaml
  expect: ['notChecked not-checked: kustomization overlays/north at overlays/north/kustomization.yaml']

- name: the folder that the command names becomes a link
  from: plain
  change: rm -r base; ln -s $OUTSIDE base; git add base
  path: base
  errors: [leads outside the repository]

- name: a link that Helm is told to ignore is no error
  from: plain
  change: mkdir charts/web/.venv; ln -s $OUTSIDE/program charts/web/.venv/python; echo .venv/ > charts/web/.helmignore
  path: charts/web
