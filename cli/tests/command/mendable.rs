//! A fault is excused only by a placeholder or a kustomization that could mend that very value.

use crate::support::{CLEAN, CRD, Folder, OLD, diff, job, object};

const CONTAINER: &str = "/spec/template/spec/containers/0";

fn check(text: &str) -> Vec<String> {
    Folder::with(&[("a.yaml", text), ("crd.yaml", CRD)]).found("check a.yaml --crds crd.yaml")
}

#[test]
fn a_placeholder_elsewhere_excuses_nothing() {
    let text = job("args: [echo $HOME, '${A}']").replace("restartPolicy: Never, ", "");
    assert_eq!(check(&text), ["invalid-value /spec/template/spec/restartPolicy"]);
    let widget = object("example.com/v1", "Widget", "spec: {colour: '${COLOUR}', zones: many}");
    assert_eq!(check(&widget), ["invalid-value /spec/zones"]);
}

#[test]
fn a_placeholder_excuses_only_what_its_value_could_mend() {
    for (container, path, rule) in [
        ("args: echo $HOME", "/args", "invalid-value"),
        ("args: '${ARGS}'", "/args", "not-checked"),
        ("env: {URL: 'http://$(HOST)/'}", "/env", "invalid-value"),
        ("tty: 'not ${TTY}'", "/tty", "invalid-value"),
        ("ports: [{containerPort: '80${N}'}]", "/ports/0/containerPort", "not-checked"),
        ("ports: [{containerPort: 'port-${N}'}]", "/ports/0/containerPort", "invalid-value"),
        ("ports: [{containerPort: 1, name: 'a-${N}'}]", "/ports/0/name", "not-checked"),
        ("ports: [{containerPort: 1, name: 'A_${N}'}]", "/ports/0/name", "invalid-value"),
        ("resources: {limits: {memory: '${SIZE}Gi'}}", "/resources/limits/memory", "not-checked"),
        ("resources: {limits: {memory: '${SIZE} GB'}}", "/resources/limits/memory", "invalid-value"),
        ("imagePullPolicy: '${POLICY}'", "/imagePullPolicy", "not-checked"),
    ] {
        assert_eq!(check(&job(container)), [format!("{rule} {CONTAINER}{path}")], "{container}");
    }
}

#[test]
fn a_placeholder_in_what_the_check_reads_counts() {
    let mounted = |volume: &str| {
        job("volumeMounts: [{name: data, mountPath: /a}]")
            .replace("containers:", &format!("volumes: [{volume}], containers:"))
    };
    assert!(check(&mounted("{name: '${VOLUME}'}")).iter().all(|found| found.starts_with("not-checked")));
    let elsewhere = check(&mounted("{name: other, hostPath: {path: '${HOME}'}}"));
    assert_eq!(elsewhere, [format!("invalid-value {CONTAINER}/volumeMounts/0/name")]);

    let ruled = CRD.replace("!has(oldSelf.storage) || has(self.storage)", "self.colour == 'red'");
    let found = |spec: &str| {
        let widget = object("example.com/v1", "Widget", &format!("spec: {{{spec}}}"));
        Folder::with(&[("a.yaml", &widget), ("crd.yaml", &ruled)]).found("check a.yaml --crds crd.yaml")
    };
    assert_eq!(found("colour: '${COLOUR}'"), ["not-checked /spec"]);
    assert_eq!(found("colour: blue, zones: ['${ZONE}']"), ["invalid-value /spec"]);
}

#[test]
fn a_change_is_in_doubt_only_if_a_substitution_could_undo_it() {
    let named = |name: &str| OLD.replace("serviceName: zk", &format!("serviceName: {name}"));
    for (old, new, rule) in [
        ("zk-a", "zk-${ENV}", "not-checked"),
        ("zk-${ENV}", "zk-a", "not-checked"),
        ("zk-a", "db-${ENV}", "immutable-field"),
        ("${ENV}", "${ENV}-b", "immutable-field"),
    ] {
        assert_eq!(diff(&named(old), &named(new)), [format!("{rule} /spec/serviceName")], "{old} {new}");
    }
}

#[test]
fn a_kustomization_excuses_only_what_it_writes() {
    let base = job("").replace("restartPolicy: Never, ", "");
    let found = |kustomization: &str| {
        let files = [
            ("base/job.yaml", &*base),
            ("base/kustomization.yaml", "resources: [job.yaml]"),
            (
                "part/kustomization.yaml",
                "kind: Component\npatches: [{target: {kind: Job}, patch: '[{op: add, path: /spec/template/spec/restartPolicy, value: Never}]'}]",
            ),
            ("live/kustomization.yaml", &format!("resources: [../base]\n{kustomization}")),
        ];
        Folder::with(&files).found("check base live")
    };
    let patch = |name: &str, spec: &str| {
        format!(
            "patches: [{{patch: '{{kind: Job, metadata: {{name: {name}}}, spec: {{template: {{spec: {{{spec}}}}}}}}}'}}]"
        )
    };
    for idle in [
        "commonLabels: {a: b}",
        "labels: [{pairs: {a: b}, includeSelectors: true}]",
        "namespace: shop\nnamePrefix: live-",
        &patch("a", "containers: [{name: a, image: b}]"),
        &patch("zk", "restartPolicy: Never"),
        "patches: [{target: {kind: CronJob}, patch: '[{op: add, path: /spec, value: 1}]'}]",
        "replacements: [{targets: [{select: {kind: Job}, fieldPaths: [spec.template.spec.containers.0.image]}]}]",
    ] {
        assert_eq!(found(idle), ["invalid-value /spec/template/spec/restartPolicy"], "{idle}");
    }
    for mending in [
        &*patch("a", "restartPolicy: Never"),
        "components: [../part]",
        "replacements: [{targets: [{select: {kind: Job}, fieldPaths: [spec.template.spec.restartPolicy]}]}]",
        "transformers: [plugin.yaml]",
    ] {
        assert_eq!(found(mending), CLEAN, "{mending}");
    }
}
