# Tells kustomize that a policy's module is an image.
images:
  - kind: ClusterAdmissionPolicy
    path: spec/module
