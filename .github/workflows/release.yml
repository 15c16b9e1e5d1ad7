name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
  id-token: write # for keyless signing
  packages: write
jobs:
  release:
    runs-on: ubuntu-latest
    env:
      # Set the repository variable REGISTRY, and for a registry other than GitHub's the secrets used below.
      REGISTRY: ${{ vars.REGISTRY }}
      TAG: ${{ github.ref_name }}
    steps:
      - uses: actions/checkout@v4
      - uses: oras-project/setup-oras@v1
      - uses: sigstore/cosign-installer@v3
      - name: Check the registry and the tag
        run: |
          test -n "$REGISTRY" || { echo "::error::Set the repository variable REGISTRY."; exit 1; }
          grep -qxF "  io.kubewarden.policy.version: ${TAG#v}" metadata.yml || { echo "::error::$TAG is not the version in metadata.yml."; exit 1; }
          echo "REPOSITORY=$REGISTRY/${GITHUB_REPOSITORY,,}" >>"$GITHUB_ENV"
      - name: Build and test
        run: make test
      - name: Push and sign
        env:
          USERNAME: ${{ secrets.REGISTRY_USERNAME || github.actor }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: |
          oras login --username "$USERNAME" --password-stdin "$REGISTRY" <<<"$PASSWORD"
          make push IMAGE="$REPOSITORY:$TAG"
          cosign sign --yes "$REPOSITORY@$(oras resolve "$REPOSITORY:$TAG")"
      - name: Attach the module to the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          cp annotated-policy.wasm policy.wasm
          gh release create "$TAG" policy.wasm --generate-notes
