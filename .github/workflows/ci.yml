name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: mamba-org/setup-micromamba@v2
      # Most of a run without this cache goes into compiling dependencies.
      - uses: Swatinem/rust-cache@v2
      - run: bash .ci/run
