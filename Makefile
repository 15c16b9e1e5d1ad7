WASM_TARGET := wasm32-unknown-unknown
TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)
MODULES := $(TARGET_DIR)/$(WASM_TARGET)/module
BIN := $(TARGET_DIR)/debug
RUNNER := $(TARGET_DIR)/runner
PYTHON_BIN := $(CURDIR)/.tools/python/bin
CORPUS ?= ../shared
E2E_TOOLS := etcd kube-apiserver kube-controller-manager kubectl helm helm3 oras docker-registry argocd flux redis-server
LINT_TOOLS := shellcheck actionlint
SCAFFOLD = $(BIN)/write-guard scaffold --settings examples/locks.yaml --namespace-label write-guard-locks=enabled \
	--module registry.example.com/write-guard:v$(shell scripts/version)

export PATH := $(PATH):$(CURDIR)/.tools/bin
export WRITE_GUARD_BIN := $(abspath $(BIN))
export WRITE_GUARD_CORPUS := $(abspath $(CORPUS))/corpus

.PHONY: demo run cli test e2e-tests score score-suites bench bench-custom bench-module bench-run bench-watch fuzz fmt lint generate push clean package programs runner tools FORCE
.DEFAULT_GOAL := annotated-policy.wasm

policy.wasm: FORCE
	@scripts/cargo-wasm build --locked --profile module --target $(WASM_TARGET) -p write-guard-policy
	@cmp -s $(MODULES)/write_guard_policy.wasm $@ || cp $(MODULES)/write_guard_policy.wasm $@

annotated-policy.wasm: policy.wasm metadata.yml README.md | runner
	$(RUNNER)/annotate policy.wasm $@

runner:
	@cargo build --locked --profile runner -p write-guard-runner

# Always build the whole workspace. Cargo would choose other features for a part of it, and compile the engine again.
programs:
	@cargo build --locked --workspace --bins

# The targets below install what they need themselves. This one lets CI install all of it while the tests compile.
tools:
	scripts/install-tools $(E2E_TOOLS) $(LINT_TOOLS)
	scripts/install-python

demo: annotated-policy.wasm
	@scripts/demo $(abspath $(RUNNER))/run-policy

# make run REQUEST=review.json [SETTINGS=settings.yaml]
run: annotated-policy.wasm
	@$(RUNNER)/run-policy $(if $(SETTINGS),--settings "$(SETTINGS)") "$(or $(REQUEST),$(error give REQUEST=FILE))"

cli:
	cargo build --locked --release -p write-guard

package:
	scripts/try-package

test: annotated-policy.wasm
	cargo test --locked --workspace

e2e-tests: annotated-policy.wasm programs
	scripts/install-tools $(E2E_TOOLS)
	scripts/install-python
	scripts/e2e-tests

score: annotated-policy.wasm programs
	scripts/score "$(CORPUS)"

score-suites: programs
	scripts/score "$(CORPUS)" suites

bench: bench-module bench-run bench-watch
	scripts/install-tools helm kubectl
	cargo bench --locked -p write-guard

bench-custom:
	cargo bench --locked -p write-guard --bench custom

bench-module: annotated-policy.wasm programs
	@scripts/cargo-wasm build --locked --profile baseline --target $(WASM_TARGET) -p baseline
	@$(RUNNER)/annotate $(TARGET_DIR)/$(WASM_TARGET)/baseline/baseline.wasm $(TARGET_DIR)/baseline.wasm
	$(BIN)/bench $(TARGET_DIR)/baseline.wasm

bench-run: cli programs
	scripts/install-tools etcd kube-apiserver
	$(BIN)/bench-run $(TARGET_DIR)/release/write-guard

bench-watch: cli programs
	scripts/install-tools etcd kube-apiserver
	$(BIN)/bench-watch $(TARGET_DIR)/release/write-guard

SECONDS_EACH ?= 120

# This target needs cargo-fuzz.
fuzz:
	for target in $$(cargo fuzz list); do cargo fuzz run --sanitizer none $$target -- -max_total_time=$(SECONDS_EACH) -timeout=5 || exit 1; done

fmt:
	cargo fmt --all --check
	rustfmt --edition 2024 --check fuzz/fuzz_targets/*.rs

lint: programs
	cargo clippy --locked --workspace --all-targets -- -D warnings
	@# In the module's profile, clippy reuses the macros and build scripts that were compiled for the module.
	scripts/cargo-wasm clippy --locked --profile module --target $(WASM_TARGET) -p write-guard-policy -p baseline -- -D warnings
	scripts/install-tools $(LINT_TOOLS)
	shellcheck .ci/run scripts/*
	actionlint .github/workflows/*.yml
	scripts/install-python
	$(PYTHON_BIN)/ruff check --no-cache .
	$(PYTHON_BIN)/ruff format --no-cache --check examples
	cd examples/kopf && $(PYTHON_BIN)/mypy --cache-dir $(CURDIR)/.tools/mypy
	$(BIN)/xtask generate --check
	$(SCAFFOLD) | diff deploy/locks.yaml - || { echo 'deploy/locks.yaml is stale: run `make generate`'; exit 1; }

generate: programs
	$(BIN)/xtask generate
	$(SCAFFOLD) >$(TARGET_DIR)/locks.yaml && mv $(TARGET_DIR)/locks.yaml deploy/locks.yaml

# make push IMAGE=registry.example.com/write-guard:v0.1.0 [PLAIN_HTTP=1]
push: annotated-policy.wasm
	@scripts/push "$(or $(IMAGE),$(error give IMAGE=REGISTRY/NAME:TAG))"

clean:
	cargo clean
	rm -rf policy.wasm annotated-policy.wasm .tools fuzz/target
