name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
env:
  # Set the repository variable REGISTRY, and for a registry other than GitHub's the secrets used below.
  REGISTRY: ${{ vars.REGISTRY }}
  TAG: ${{ github.ref_name }}
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - name: Check the registry and the tag
        run: |
          test -n "$REGISTRY" || { echo "::error::Set the repository variable REGISTRY."; exit 1; }
          test "$TAG" = "v$(scripts/version)" || { echo "::error::$TAG is not the version in metadata.yml."; exit 1; }
      - run: make test package

  command:
    strategy:
      matrix:
        # The oldest Ubuntu decides which glibc users need.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15-intel, macos-15]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v6
      - run: make cli
      - run: scripts/archive-command target/release/write-guard dist
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.os }}
          path: dist

  release:
    needs: [test, command]
    runs-on: ubuntu-latest
    permissions:
      contents: write
      id-token: write # for keyless signing
      packages: write
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - uses: oras-project/setup-oras@v1
      - uses: sigstore/cosign-installer@v4.1.2
      - name: Push and sign the module
        env:
          USERNAME: ${{ secrets.REGISTRY_USERNAME || github.actor }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: |
          repository=$REGISTRY/${GITHUB_REPOSITORY,,}
          oras login --username "$USERNAME" --password-stdin "$REGISTRY" <<<"$PASSWORD"
          make push IMAGE="$repository:$TAG"
          # Kubewarden cannot read cosign 3's own signature format.
          cosign sign --yes --new-bundle-format=false --use-signing-config=false "$repository@$(oras resolve "$repository:$TAG")"
      - name: Attach the module, the command and their signed checksums
        env:
          GH_TOKEN: ${{ github.token }}
        working-directory: dist
        run: |
          cp ../annotated-policy.wasm policy.wasm
          sha256sum policy.wasm write-guard-*.tar.gz >SHA256SUMS
          cosign sign-blob --yes --bundle SHA256SUMS.sigstore.json SHA256SUMS
          gh release create "$TAG" ./* --generate-notes
