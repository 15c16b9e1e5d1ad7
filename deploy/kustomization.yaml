apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - rbac.yaml
  - advise.yaml
  - repair.yaml
  - locks.yaml
  - audit.yaml
configurations:
  - kustomizeconfig.yaml
images:
  - name: registry.example.com/write-guard
    # The one place to set the image. This is a placeholder.
    newName: registry.example.com/write-guard
    newTag: v0.1.0
